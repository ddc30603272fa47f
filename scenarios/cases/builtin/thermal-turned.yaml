name: thermal-turned
description: Thermal recognition alone at 30 to 45° of yaw, against a frontal enrolment on another day.
seed: 1
count: 400
recognition:
  enrolled: 200
  band: thermal
  enrolment:
    subjects:
      - {distance_mm: {uniform: [600, 1200]}, yaw_deg: {normal: [0, 4]}, pitch_deg: {normal: [0, 4]}}
subjects:
  - distance_mm: {uniform: [600, 1200]}
    yaw_deg: {choice: [{uniform: [-45, -30]}, {uniform: [30, 45]}]}
    pitch_deg: {uniform: [-15, 15]}
environment: {air_c: {uniform: [17, 27]}}
limits:
  rank1_error_ratio_to_crop: {max: 0.5}
  rank1_rate: {min: 0.9}
