name: one-thermal
description: One thermal camera of 320x256.
seed: 1
count: 200
rig:
  cameras:
    heat: {band: thermal, width_px: 320, height_px: 256, fov_deg: 40}
subjects:
  - distance_mm: {uniform: [600, 1500]}
    yaw_deg: {uniform: [-45, 45]}
    pitch_deg: {uniform: [-30, 30]}
limits:
  registered_rate: {min: 0.98}
  ok_rate: {min: 0.95}
  wrong_rate: {max: 0.005}
  false_face_rate: {max: 0.02}
  pose_mae_deg: {max: 1.85}
  interval_coverage: {min: 0.9, max: 0.999}
  range_coverage: {min: 0.9}
  false_alarm_rate: {max: 0.02}
