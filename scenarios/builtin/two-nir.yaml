name: two-nir
description: Two NIR cameras 120 mm apart, in steady light.
seed: 1
count: 200
rig:
  cameras:
    left: {band: nir, width_px: 640, height_px: 480, fov_deg: 40, position_mm: [-60, 0, 0]}
    right: {band: nir, width_px: 640, height_px: 480, fov_deg: 40, position_mm: [60, 0, 0]}
subjects:
  - distance_mm: {uniform: [600, 1500]}
    yaw_deg: {uniform: [-45, 45]}
    pitch_deg: {uniform: [-30, 30]}
