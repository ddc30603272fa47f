format_version: 1
count: 1
subjects: [{identity: 1, distance_mm: 800, x_mm: 0, y_mm: 0, yaw_deg: 10, pitch_deg: 0, roll_deg: 0}]
rig: rig.yaml
