name: late-lamps
description: The relays close 29 to 50 ms after their command, too late for the exposure, which must be reported.
seed: 1
count: 200
subjects:
  - distance_mm: {uniform: [600, 1500]}
    yaw_deg: {uniform: [-45, 45]}
    pitch_deg: {uniform: [-30, 30]}
rig:
  relays: {delay_s: {choice: [{uniform: [0.029, 0.033]}, {uniform: [0.033, 0.05]}]}}
