name: one-nir
description: One NIR camera, in steady light.
seed: 1
count: 200
rig:
  cameras:
    nir: {band: nir, width_px: 640, height_px: 480, fov_deg: 40}
subjects:
  - distance_mm: {uniform: [600, 1500]}
    yaw_deg: {uniform: [-45, 45]}
    pitch_deg: {uniform: [-30, 30]}
