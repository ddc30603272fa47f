name: cab
description: A driver in a car, seen from the steering column, through sun and darkness. A third wear glasses.
seed: 1
count: 200
rig: cab
subjects:
  - yaw_deg: {uniform: [-45, 45]}
    pitch_deg: {uniform: [-30, 30]}
    stature_mm: {uniform: [1500, 1950]}
    eyewear: {choice: [none, none, none, none, clear, coated]}
environment:
  place: car
  driver_side: {choice: [left, right]}
  wheel_deg: {normal: [0, 20]}
  ambient_lux: {choice: [0, {log_uniform: [1000, 100000]}]}
  light: sun
  light_azimuth_deg: {uniform: [-120, 120]}
  light_elevation_deg: {uniform: [5, 45]}
  light_changes: {choice: [none, [{for_s: 1, shadows_m_s: 14}]]}
limits:
  registered_rate: {min: 0.97}
  ok_rate: {min: 0.95}
  wrong_rate: {max: 0.005}
  false_face_rate: {max: 0.02}
  pose_mae_deg: {max: 1.4}
  interval_coverage: {min: 0.9, max: 0.999}
  range_coverage: {min: 0.9}
  false_alarm_rate: {max: 0.02}
