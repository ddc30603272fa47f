name: dead-camera
description: One NIR camera sends nothing but noise, which must be reported by its name.
seed: 1
count: 100
subjects:
  - distance_mm: {uniform: [600, 1500]}
    yaw_deg: {uniform: [-45, 45]}
    pitch_deg: {uniform: [-30, 30]}
rig:
  faults: {dead_camera: {sweep: [nir1, nir2]}}
limits:
  registered_rate: {min: 0.98}
  wrong_rate: {max: 0.005}
  false_face_rate: {max: 0.02}
  pose_mae_deg: {max: 1.6}
  fault_reported_rate: {min: 0.98}
  false_alarm_rate: {max: 0.02}
method_limits:
  paper:
    registered_rate: {min: 0}
    wrong_rate: {max: 0.01}
