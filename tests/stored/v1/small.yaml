format_version: 1
count: 1
subjects: [{identity: 1, distance_mm: 900, yaw_deg: 10, pitch_deg: 0, roll_deg: 0}]
rig:
  nir: {width_px: 128, height_px: 128, focal_px: 450}
  thermal: {width_px: 160, height_px: 128, focal_px: 300}
