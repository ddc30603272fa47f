name: far
description: 1.5 to 3 m, where a pupil is one to four pixels wide.
seed: 1
count: 200
subjects:
  - distance_mm: {uniform: [1500, 3000]}
    yaw_deg: {uniform: [-45, 45]}
    pitch_deg: {uniform: [-30, 30]}
limits:
  registered_rate: {min: 0.9}
  ok_rate: {min: 0.6}
  wrong_rate: {max: 0.005}
  pose_mae_deg: {max: 4}
