name: far
description: 1.5 to 3 m, where a pupil is one to four pixels wide.
seed: 1
count: 200
subjects:
  - distance_mm: {uniform: [1500, 3000]}
    yaw_deg: {uniform: [-45, 45]}
    pitch_deg: {uniform: [-30, 30]}
limits:
  registered_rate: {min: 0.98}
  ok_rate: {min: 0.95}
  wrong_rate: {max: 0.005}
  false_face_rate: {max: 0.02}
  pose_mae_deg: {max: 1.55}
  false_alarm_rate: {max: 0.02}
method_limits:
  paper:
    registered_rate: {min: 0.7}
    wrong_rate: {max: 0.01}
    pose_mae_deg: {max: 5.1}
