name: cold
description: Air at -5 to 10 °C, with wind and a cold nose.
seed: 1
count: 200
subjects:
  - distance_mm: {uniform: [600, 1500]}
    yaw_deg: {uniform: [-45, 45]}
    pitch_deg: {uniform: [-30, 30]}
    nose_c: {uniform: [10, 20]}
environment:
  air_c: {uniform: [-5, 10]}
  wind_m_s: {uniform: [0, 3]}
limits:
  registered_rate: {min: 0.98}
  ok_rate: {min: 0.95}
  wrong_rate: {max: 0.005}
  false_face_rate: {max: 0.02}
  pose_mae_deg: {max: 1.2}
  false_alarm_rate: {max: 0.02}
method_limits:
  paper:
    registered_rate: {min: 0.8}
    wrong_rate: {max: 0.01}
    pose_mae_deg: {max: 4.4}
