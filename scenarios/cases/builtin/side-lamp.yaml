name: side-lamp
description: Li et al.'s Figure 1. People enrolled in the dark are seen with a tungsten lamp to one side.
seed: 1
count: 200
rig: li
recognition: {enrolled: 100, enrolment: {environment: {ambient_lux: 0}}}
subjects:
  - distance_mm: {uniform: [500, 1000]}
    yaw_deg: {normal: [0, 8]}
    pitch_deg: {normal: [0, 8]}
    roll_deg: {normal: [0, 5]}
environment: {ambient_lux: 300, light: tungsten, light_azimuth_deg: {choice: [-70, 70]}}
limits:
  room_light_share: {max: 0.1}
  verified_rate: {min: 0.85}
  misidentified_rate: {max: 0.005}
