name: quick
description: A few cases like those of baseline. Its limits suit its own seed, since the sample is so small.
seed: 1
count: 16
subjects:
  - distance_mm: {uniform: [800, 1500]}
    yaw_deg: {uniform: [-30, 30]}
    pitch_deg: {uniform: [-20, 20]}
limits:
  registered_rate: {min: 0.9}
  ok_rate: {min: 0.9}
  wrong_rate: {max: 0.005}
  false_face_rate: {max: 0.02}
  pose_mae_deg: {max: 1.2}
  eye_error_mm: {max: 2.5}
  eye_error_thermal_px: {max: 0.6}
  landmark_error: {max: 0.018}
method_limits:
  paper:
    registered_rate: {min: 0.8}
    wrong_rate: {max: 0.01}
    pose_mae_deg: {max: 4.8}
    eye_error_mm: {max: 3.5}
    eye_error_thermal_px: {max: 0.8}
    landmark_error: {max: 0.025}
