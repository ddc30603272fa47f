description: Faces with both eyes mostly in view, among things that also leave spots in a difference image.
count: 100000
subjects:
  - distance_mm: {log_uniform: [550, 3000]}
    yaw_deg: {uniform: [-55, 55]}
    pitch_deg: {uniform: [-35, 35]}
    roll_deg: {uniform: [-25, 25]}
    eyewear: {choice: [none, none, none, clear, coated]}
    earrings: {choice: [false, false, true]}
    reflex_gain: {choice: [1, {log_uniform: [0.33, 3]}]}
    motion: {choice: [{}, {}, {}, {yaw_deg_s: {uniform: [-60, 60]}, pitch_deg_s: {uniform: [-30, 30]}}]}
environment: {clutter: {choice: [0, 5]}, ambient_lux: {choice: [0, 0, {log_uniform: [1, 500]}]}}
