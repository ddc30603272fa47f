name: quick
description: A few cases like those of baseline, with limits wide enough for so small a sample.
seed: 1
count: 16
subjects:
  - distance_mm: {uniform: [800, 1500]}
    yaw_deg: {uniform: [-30, 30]}
    pitch_deg: {uniform: [-20, 20]}
limits:
  registered_rate: {min: 0.8}
  ok_rate: {min: 0.5}
  eye_error_mm: {max: 8}
  eye_error_thermal_px: {max: 1.2}
  landmark_error: {max: 0.025}
  pose_mae_deg: {max: 5.5}
