name: one-thermal
description: One thermal camera of 320x256.
seed: 1
count: 200
rig:
  cameras:
    heat: {band: thermal, width_px: 320, height_px: 256, fov_deg: 40}
subjects:
  - distance_mm: {uniform: [600, 1500]}
    yaw_deg: {uniform: [-45, 45]}
    pitch_deg: {uniform: [-30, 30]}
