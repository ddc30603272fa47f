name: wrong-scale
description: The calibration's translations are 0.6 to 0.75 or 1.35 to 1.5 times the true ones, which must be reported.
seed: 1
count: 100
subjects:
  - distance_mm: {uniform: [600, 1500]}
    yaw_deg: {uniform: [-45, 45]}
    pitch_deg: {uniform: [-30, 30]}
rig:
  calibration_error: {size: {sweep: [{uniform: [0.6, 0.75]}, {uniform: [1.35, 1.5]}]}}
