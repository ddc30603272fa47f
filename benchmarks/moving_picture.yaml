# The README's moving picture, which `python -m benchmarks.moving_picture` remakes.
seed: 15
count: 1
subjects:
  - identity: 8
    distance_mm: 620
    x_mm: 0
    y_mm: -15
    yaw_deg: 0
    pitch_deg: 0
    roll_deg: 0
    gaze_yaw_deg: 0
    gaze_pitch_deg: 0
    expression: smile
    motion: {yaw_deg_s: 55, pitch_deg_s: 12, period_s: 3, blinks_per_min: 20}
sequence: {captures: 30, interval_s: 0.1}
rig:
  cameras:
    nir: {band: nir, width_px: 400, height_px: 400, fov_deg: 30, rate_hz: 60, bits: 10, sensor: {processing: {gamma: 1.6}}}
    thermal: {band: thermal, width_px: 240, height_px: 240, fov_deg: 30, position_mm: [70, 0, 0], aim_at_mm: [0, 0, 620]}
  lights:
    ring: {shape: ring, at: nir, radius_mm: 12, switching: strobe}
    side: {shape: board, at: nir, offset_mm: [0, -120, 0], aim_at_mm: [0, 0, 620], switching: strobe}
  pattern:
    - {name: bright, lights: ring}
    - {name: dark, lights: side}
