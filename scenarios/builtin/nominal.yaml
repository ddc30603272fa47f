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
  pose_mae_deg: {max: 2.0}
  pose_mae_ratio_to_paper: {max: 0.6}
  interval_coverage: {min: 0.9, max: 0.99}
