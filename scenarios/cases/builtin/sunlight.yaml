name: sunlight
description: 5,000 to 100,000 lux of sun, which outshines the flash and can saturate the cameras.
seed: 1
count: 200
subjects:
  - distance_mm: {uniform: [600, 1500]}
    yaw_deg: {uniform: [-45, 45]}
    pitch_deg: {uniform: [-30, 30]}
environment:
  ambient_lux: {log_uniform: [5000, 100000]}
  light: sun
limits:
  registered_rate: {min: 0.95}
  ok_rate: {min: 0.9}
  wrong_rate: {max: 0.005}
  false_face_rate: {max: 0.02}
  pose_mae_deg: {max: 1.2}
  false_alarm_rate: {max: 0.02}
method_limits:
  paper:
    registered_rate: {min: 0}
    wrong_rate: {max: 0.01}
