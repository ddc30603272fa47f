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
