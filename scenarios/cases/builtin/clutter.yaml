name: clutter
description: One person, at times with earrings or a reflective vest, among warm and shiny things.
seed: 1
count: 200
subjects:
  - distance_mm: {uniform: [600, 1500]}
    yaw_deg: {uniform: [-45, 45]}
    pitch_deg: {uniform: [-30, 30]}
    earrings: {choice: [false, true]}
    reflective_vest: {choice: [false, false, true]}
environment: {clutter: 8}
limits:
  registered_rate: {min: 0.98}
  ok_rate: {min: 0.95}
  wrong_rate: {max: 0.005}
  false_face_rate: {max: 0.02}
  pose_mae_deg: {max: 1.25}
  false_alarm_rate: {max: 0.02}
method_limits:
  paper:
    registered_rate: {min: 0.7}
    wrong_rate: {max: 0.01}
    pose_mae_deg: {max: 4.8}
