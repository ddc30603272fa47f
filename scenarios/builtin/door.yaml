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
