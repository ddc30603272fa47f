description: People, or nobody, in cluttered rooms as one NIR camera sees them.
count: 100000
subjects:
  choice:
    - []
    - - &anyone
        distance_mm: {log_uniform: [430, 2600]}
        yaw_deg: {choice: [{uniform: [-35, 35]}, {uniform: [-82, 82]}]}
        pitch_deg: {uniform: [-35, 35]}
        roll_deg: {uniform: [-25, 25]}
        eyewear: {choice: [none, none, none, none, clear, clear, coated, sunglasses]}
        occluder: {choice: [none, none, none, none, none, none, none, none, none, none, none, mask, hat, hair, hand]}
    - [*anyone]
    - [*anyone, {<<: *anyone, distance_mm: {uniform: [1200, 2600]}}]
environment:
  clutter: {choice: [0, 3, 8, 16]}
  ambient_lux: {choice: [0, {log_uniform: [20, 1500]}, {log_uniform: [20, 1500]}]}
  wall_gap_mm: {log_uniform: [300, 2500]}
  light: {choice: [tungsten, sun]}
rig:
  preset: li
  lights: {ring: {leds: 48, led_mw_per_sr: {log_uniform: [50, 200]}, half_angle_deg: 50}}
  cameras: {nir1: {focal_px: {uniform: [450, 1000]}, bits: 12, exposure_s: 0.0008, sensor: {blur_px: 0.4}}}
