name: door
description: Someone at a door terminal with a NIR camera and a 160x120 thermal one, swaying a little.
seed: 1
count: 200
rig: door
subjects:
  - distance_mm: {uniform: [500, 1000]}
    yaw_deg: {uniform: [-45, 45]}
    pitch_deg: {uniform: [-30, 30]}
    motion: {yaw_deg_s: {normal: [0, 8]}, x_mm_s: {normal: [0, 15]}}
environment: {ambient_lux: {choice: [0, {uniform: [50, 500]}]}}
limits:
  registered_rate: {min: 0.97}
  ok_rate: {min: 0.95}
  wrong_rate: {max: 0.005}
  false_face_rate: {max: 0.02}
  pose_mae_deg: {max: 1.5}
  interval_coverage: {min: 0.9, max: 0.999}
  range_coverage: {min: 0.9}
  false_alarm_rate: {max: 0.02}
