# For `eyeshine hunt`: far past the built-in scenarios, with limits that only a plain failure misses.
subjects:
  - distance_mm: {log_uniform: [450, 3000]}
    yaw_deg: {uniform: [-75, 75]}
    pitch_deg: {uniform: [-50, 50]}
    roll_deg: {uniform: [-50, 50]}
    gaze_yaw_deg: 0
    gaze_pitch_deg: 0
    eyewear: {choice: [none, clear, sunglasses]}
    occluder: {choice: [none, mask, hat, hair, hand]}
environment:
  air_c: {uniform: [0, 35]}
  ambient_lux: {log_uniform: [1, 30000]}
  light: sun
  clutter: {choice: [0, 6]}
limits:
  wrong_rate: {max: 0}
  registered_rate: {min: 1}
  false_face_rate: {max: 0}
