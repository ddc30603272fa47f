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
  registered_rate: {min: 0.9}
  ok_rate: {min: 0.6}
  wrong_rate: {max: 0.005}
  pose_mae_deg: {max: 4}
