name: li-sunlight
description: The same people in the sun, which the long-pass filter lets through. Nobody may be taken for another.
seed: 1
count: 200
rig: li
recognition: {enrolled: 100, enrolment: {environment: {ambient_lux: 0}}}
subjects:
  - distance_mm: {uniform: [500, 1000]}
    yaw_deg: {normal: [0, 8]}
    pitch_deg: {normal: [0, 8]}
    roll_deg: {normal: [0, 5]}
environment: {ambient_lux: {log_uniform: [10000, 100000]}, light: sun}
limits:
  misidentified_rate: {max: 0.005}
