name: second-sitting
description: 200 people enrolled with one capture by Li et al.'s camera, and seen again on other days, in any mood and light.
seed: 1
count: 600
rig: li
recognition: {enrolled: 200, templates: 1}
subjects:
  - distance_mm: {uniform: [500, 1000]}
    yaw_deg: {normal: [0, 8]}
    pitch_deg: {normal: [0, 8]}
    roll_deg: {normal: [0, 5]}
    eyewear: {choice: [none, none, none, none, none, none, clear, coated]}
environment:
  air_c: {uniform: [17, 27]}
  ambient_lux: {choice: [0, {uniform: [50, 500]}]}
  light: {choice: [led, tungsten]}
limits:
  verified_rate: {min: 0.72}
  misidentified_rate: {max: 0.002}
