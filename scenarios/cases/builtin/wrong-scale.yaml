name: wrong-scale
description: The calibration's translations are 0.6 to 0.75 or 1.35 to 1.5 times the true ones, which must be reported.
seed: 1
count: 100
paired: false  # so that it meets as many people as it has cases
subjects:
  - distance_mm: {uniform: [600, 1500]}
    yaw_deg: {uniform: [-45, 45]}
    pitch_deg: {uniform: [-30, 30]}
rig:
  preset: paper
  calibration_error: {size: {sweep: [{uniform: [0.6, 0.75]}, {uniform: [1.35, 1.5]}]}}
limits:
  registered_rate: {min: 0.98}
  wrong_rate: {max: 0.005}
  false_face_rate: {max: 0.02}
  pose_mae_deg: {max: 1.2}
  fault_reported_rate: {min: 0.95}
  false_alarm_rate: {max: 0.02}
method_limits:
  paper:
    registered_rate: {min: 0}
    wrong_rate: {max: 0.01}
