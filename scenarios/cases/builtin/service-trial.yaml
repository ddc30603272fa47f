name: service-trial
description: Li et al.'s trial. 1,470 people enrolled with 5 templates; 2,000 attempts by 100 clients and 2,000 by 200 strangers.
seed: 1
count: 2000
rig: li
recognition:
  enrolled: 1470
  templates: 5
  clients: 100
  strangers: 200
  stranger_attempts: 2000
  enrolment: {environment: {ambient_lux: 300, light: led}}
sequence: {captures: 5, interval_s: 0.4}
subjects:
  - distance_mm: {uniform: [500, 1000]}
    yaw_deg: {normal: [0, 7]}
    pitch_deg: {normal: [0, 7]}
    roll_deg: {normal: [0, 5]}
    expression: {choice: [neutral, neutral, neutral, smile, talk]}
    eyewear: {choice: [none, none, none, none, none, none, clear, coated]}
    motion: {yaw_deg_s: {normal: [0, 12]}, pitch_deg_s: {normal: [0, 12]}, saccades_per_min: 100, blinks_per_min: 15}
environment:
  air_c: {uniform: [17, 27]}
  ambient_lux: {choice: [0, {uniform: [50, 500]}]}
  light: {choice: [led, tungsten]}
limits:
  equal_error_rate: {max: 0.13}
  stranger_accept_rate: {max: 0.001}
  misidentified_rate: {max: 0.001}
