name: overlap
description: One person stands behind another, with anything from none to most of the face hidden.
seed: 1
count: 200
subjects:
  - &person {distance_mm: {uniform: [1000, 1200]}, x_mm: -55, y_mm: {uniform: [-40, 0]}, yaw_deg: {uniform: [-45, 45]}}
  - <<: *person
    distance_mm: {uniform: [1500, 1900]}
    x_mm: {choice: [{uniform: [-260, -130]}, {uniform: [20, 150]}]}
    y_mm: {uniform: [-140, 20]}
limits:
  registered_rate: {min: 0.6}
  ok_rate: {min: 0.5}
  wrong_rate: {max: 0.005}
  false_face_rate: {max: 0.05}
  pose_mae_deg: {max: 1.5}
  false_alarm_rate: {max: 0.03}
method_limits:
  paper:
    registered_rate: {min: 0.45}
    wrong_rate: {max: 0.01}
    pose_mae_deg: {max: 3.7}
