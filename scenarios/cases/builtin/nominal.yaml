name: nominal
description: A dark room, 0.6 to 1.5 m, yaw ±45°, pitch ±30°, no eyewear.
seed: 1
count: 200
subjects:
  - distance_mm: {uniform: [600, 1500]}
    yaw_deg: {uniform: [-45, 45]}
    pitch_deg: {uniform: [-30, 30]}
limits:
  registered_rate: {min: 0.99}
  ok_rate: {min: 0.95}
  wrong_rate: {max: 0.005}
  false_face_rate: {max: 0.02}
  pose_mae_deg: {max: 1.2}
  pose_mae_ratio_to_paper: {max: 0.35}
  interval_coverage: {min: 0.9, max: 0.999}
  false_alarm_rate: {max: 0.02}
method_limits:
  paper:
    registered_rate: {min: 0.83}
    wrong_rate: {max: 0.01}
    pose_mae_deg: {max: 4}
    interval_coverage: {min: 0.9}
