name: cab
description: A driver seen from the steering column, through sun and darkness. A third wear glasses.
seed: 1
count: 200
rig: cab
subjects:
  - distance_mm: {uniform: [600, 850]}
    yaw_deg: {uniform: [-45, 45]}
    pitch_deg: {uniform: [-30, 30]}
    x_mm: {uniform: [-120, 120]}
    y_mm: {uniform: [-90, 90]}
    eyewear: {choice: [none, none, none, none, clear, coated]}
environment:
  ambient_lux: {choice: [0, {log_uniform: [1000, 100000]}]}
  light: sun
limits:
  registered_rate: {min: 0.97}
  ok_rate: {min: 0.95}
  wrong_rate: {max: 0.005}
  false_face_rate: {max: 0.02}
  pose_mae_deg: {max: 1.4}
  interval_coverage: {min: 0.9, max: 0.999}
  range_coverage: {min: 0.9}
  false_alarm_rate: {max: 0.02}
