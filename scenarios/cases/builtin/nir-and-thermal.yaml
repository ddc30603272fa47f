name: nir-and-thermal
description: One NIR camera in steady light, and one thermal camera 80 mm beside it.
seed: 1
count: 200
rig:
  cameras:
    nir: {band: nir, width_px: 640, height_px: 480, fov_deg: 40}
    heat: {band: thermal, width_px: 320, height_px: 256, fov_deg: 40, position_mm: [80, 0, 0]}
subjects:
  - distance_mm: {uniform: [600, 1500]}
    yaw_deg: {uniform: [-45, 45]}
    pitch_deg: {uniform: [-30, 30]}
limits:
  registered_rate: {min: 0.99}
  ok_rate: {min: 0.95}
  wrong_rate: {max: 0.005}
  false_face_rate: {max: 0.02}
  pose_mae_deg: {max: 1.3}
  interval_coverage: {min: 0.9, max: 0.999}
  range_coverage: {min: 0.9}
  false_alarm_rate: {max: 0.02}
