name: bedside
description: Someone lying on a warm pillow, across the image of a thermal camera at the side of the bed.
seed: 1
count: 200
rig: bedside
subjects:
  - distance_mm: {uniform: [750, 1100]}
    yaw_deg: {uniform: [-45, 45]}
    pitch_deg: {uniform: [-30, 30]}
    roll_deg: {uniform: [-25, 25]}
    lids_closed: {choice: [0, 1, 1]}
    in_bed: true
limits:
  registered_rate: {min: 0.97}
  ok_rate: {min: 0.95}
  wrong_rate: {max: 0.005}
  false_face_rate: {max: 0.02}
  pose_mae_deg: {max: 2.05}
  interval_coverage: {min: 0.9, max: 0.999}
  range_coverage: {min: 0.9}
  false_alarm_rate: {max: 0.02}
