name: crowd
description: Two to four people, 1.3 to 2.5 m away.
seed: 1
count: 200
subjects:
  choice:
    - - &person
        distance_mm: {uniform: [1300, 2500]}
        yaw_deg: {uniform: [-45, 45]}
        pitch_deg: {uniform: [-30, 30]}
      - *person
    - [*person, *person, *person]
    - [*person, *person, *person, *person]
limits:
  registered_rate: {min: 0.98}
  ok_rate: {min: 0.95}
  wrong_rate: {max: 0.005}
  false_face_rate: {max: 0.02}
  pose_mae_deg: {max: 1.45}
  false_alarm_rate: {max: 0.02}
method_limits:
  paper:
    registered_rate: {min: 0.7}
    wrong_rate: {max: 0.01}
    pose_mae_deg: {max: 4.8}
