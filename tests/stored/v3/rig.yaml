format_version: 2
working_distance_mm: 800
cameras:
  face: {band: nir, width_px: 128, height_px: 128, lens: fisheye, fov_deg: 18, position_mm: [0, 100, 0], aim_at_mm: [0, 0, 800], shutter: rolling, readout_s: 0.004}
  heat: {band: thermal, width_px: 128, height_px: 112, focal_px: 300, position_mm: [60, 0, 0], aim_at_mm: [0, 0, 800]}
lights:
  ring: {shape: ring, at: face, radius_mm: 10, switching: strobe}
  side: {shape: board, position_mm: [-90, 60, 0], aim_at_mm: [0, 0, 800], switching: strobe}
pattern:
  - {name: bright, lights: ring}
  - {name: dark, lights: side}
