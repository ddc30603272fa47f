name: late-lamps
description: The relays close 29 to 50 ms after their command, too late for the exposure, which must be reported.
seed: 1
count: 200
subjects:
  - distance_mm: {uniform: [600, 1500]}
    yaw_deg: {uniform: [-45, 45]}
    pitch_deg: {uniform: [-30, 30]}
rig:
  preset: paper
  relays: {delay_s: {choice: [{uniform: [0.029, 0.033]}, {uniform: [0.033, 0.05]}]}}
limits:
  registered_rate: {min: 0.9}
  wrong_rate: {max: 0.005}
  false_face_rate: {max: 0.02}
  pose_mae_deg: {max: 1.5}
  fault_reported_rate: {min: 0.9}
  false_alarm_rate: {max: 0.02}
method_limits:
  paper:
    registered_rate: {min: 0}
    wrong_rate: {max: 0.01}
