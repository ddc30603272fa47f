name: baseline
description: A dark room, 0.8 to 1.5 m, yaw ±30°, pitch ±20°, no eyewear.
seed: 1
count: 200
subjects:
  - distance_mm: {uniform: [800, 1500]}
    yaw_deg: {uniform: [-30, 30]}
    pitch_deg: {uniform: [-20, 20]}
limits:
  registered_rate: {min: 0.99}
  ok_rate: {min: 0.95}
  wrong_rate: {max: 0.005}
  false_face_rate: {max: 0.02}
  pose_mae_deg: {max: 1.15}
  eye_error_exact_mm: {max: 1.6}
  eye_error_thermal_px: {max: 0.6}
  landmark_error: {max: 0.018}
  landmark_failure_rate: {max: 0.02}
  frontal_error_ratio: {max: 0.5}
  false_alarm_rate: {max: 0.02}
method_limits:
  paper:
    registered_rate: {min: 0.95}
    wrong_rate: {max: 0.01}
    pose_mae_deg: {max: 5}
    eye_error_exact_mm: {max: 1.6}
    eye_error_thermal_px: {max: 0.6}
    landmark_error: {max: 0.028}
    landmark_failure_rate: {max: 0.08}
    frontal_error_ratio: {max: 0.85}
    interval_coverage: {min: 0.9}
