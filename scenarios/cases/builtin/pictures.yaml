name: pictures
description: 200 attempts by live clients at the three-camera rig, and 200 with a photograph or a screen that shows one.
seed: 1
count: 100
paired: false  # so that no two attempts are alike
recognition:
  enrolled: 50
  templates: 3
  enrolment:
    subjects:
      - &facing {distance_mm: {uniform: [600, 1200]}, yaw_deg: {normal: [0, 8]}, pitch_deg: {normal: [0, 8]}, roll_deg: {normal: [0, 5]}}
sequence: {captures: 3, interval_s: 3.2}
subjects:
  - <<: *facing
    shown_as: {sweep: [person, person, heated_photograph, {choice: [photograph, screen]}]}
    eyewear: {choice: [none, none, none, clear]}
    motion: {yaw_deg_s: {normal: [0, 10]}, pitch_deg_s: {normal: [0, 10]}}
environment: {air_c: {uniform: [17, 27]}, ambient_lux: {choice: [0, {uniform: [50, 500]}]}}
limits:
  picture_accept_rate: {max: 0}
  usable_rate: {min: 0.98}  # live people are not taken for pictures
  client_accept_rate: {min: 0.6}
  misidentified_rate: {max: 0}
