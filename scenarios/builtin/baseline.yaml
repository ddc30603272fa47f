name: baseline
description: A dark room, 0.8 to 1.5 m, yaw ±30°, pitch ±20°, no eyewear.
seed: 1
count: 200
subjects:
  - distance_mm: {uniform: [800, 1500]}
    yaw_deg: {uniform: [-30, 30]}
    pitch_deg: {uniform: [-20, 20]}
limits:
  registered_rate: {min: 0.95}
  eye_error_exact_mm: {max: 3}
  eye_error_thermal_px: {max: 1}
  landmark_error: {max: 0.02}
  landmark_failure_rate: {max: 0.05}
  pose_mae_deg: {max: 5}
  frontal_error_ratio: {max: 1}
