description: One thermal camera, for a detector that gives only boxes.
seed: 1
count: 40
rig:
  cameras:
    heat: {band: thermal, width_px: 320, height_px: 240, fov_deg: 40}
subjects:
  - {distance_mm: {uniform: [700, 1500]}, yaw_deg: {uniform: [-30, 30]}}
limits:
  detected_rate: {min: 0.85}
  false_face_rate: {max: 0.15}
  box_iou: {min: 0.6}
