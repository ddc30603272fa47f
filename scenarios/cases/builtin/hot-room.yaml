name: hot-room
description: Air at 30 to 35 °C, where a face has little thermal contrast.
seed: 1
count: 200
subjects:
  - distance_mm: {uniform: [600, 1500]}
    yaw_deg: {uniform: [-45, 45]}
    pitch_deg: {uniform: [-30, 30]}
environment: {air_c: {uniform: [30, 35]}}
limits:
  registered_rate: {min: 0.98}
  ok_rate: {min: 0.95}
  wrong_rate: {max: 0.005}
  false_face_rate: {max: 0.02}
  pose_mae_deg: {max: 1.2}
  false_alarm_rate: {max: 0.02}
method_limits:
  paper:
    registered_rate: {min: 0.4}
    wrong_rate: {max: 0.01}
    pose_mae_deg: {max: 3.7}
