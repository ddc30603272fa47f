description: One person before a NIR camera, lit by its lamps, by the room or by both.
count: 100000
subjects:
  - distance_mm: {choice: [{uniform: [450, 1000]}, {uniform: [520, 1600]}, {uniform: [520, 1600]}, {uniform: [1000, 3200]}]}
    yaw_deg: {choice: [{uniform: [-45, 45]}, {uniform: [-45, 45]}, {uniform: [-80, 80]}]}
    pitch_deg: {choice: [{uniform: [-33, 33]}, {uniform: [-33, 33]}, {uniform: [-66, 66]}]}
    roll_deg: {choice: [{uniform: [-18, 18]}, {uniform: [-18, 18]}, {uniform: [-40, 40]}]}
    gaze_yaw_deg: {uniform: [-25, 25]}
    gaze_pitch_deg: {uniform: [-18, 18]}
    eyewear: {choice: [none, none, none, none, none, none, none, none, none, none, clear, clear, clear, coated, coated, sunglasses]}
    occluder: {choice: [none, none, none, none, none, none, none, none, none, none, none, none, none, none, none, none, mask, hat, hair, hand]}
    earrings: {choice: [false, false, false, false, true]}
    reflective_vest: {choice: [false, false, false, false, false, false, false, false, false, true]}
    reflex_gain: {choice: [1, {log_uniform: [0.2, 5]}]}
    lids_closed: {choice: [0, 0, 0, 0, 0, {uniform: [0, 0.3]}, {uniform: [0, 1]}]}
    expression: {choice: [null, null, null, {choice: [smile, laugh, talk, surprise, grimace, frown, pucker]}]}
environment:
  choice:
    - &dark
      clutter: {choice: [0, 0, 2, 6]}
      wall_gap_mm: {log_uniform: [300, 2500]}
    - <<: *dark
      ambient_lux: {log_uniform: [10, 1500]}
      light: tungsten
      light_fill_share: {uniform: [0.1, 0.6]}
    - <<: *dark
      ambient_lux: {log_uniform: [10, 30000]}
      light: sun
      light_azimuth_deg: {uniform: [-100, 100]}
      light_spread_deg: {choice: [0, {uniform: [5, 40]}]}
      light_fill_share: {uniform: [0.1, 0.6]}
rig:
  choice:
    - &at_940
      preset: paper
      lights:
        face: &face {offset_mm: [0, {uniform: [-130, -50]}, 0], led_mw_per_sr: {log_uniform: [9, 24]}}
        eye: &eye {radius_mm: {choice: [15, {uniform: [10, 30]}]}, led_mw_per_sr: {log_uniform: [9, 24]}}
      cameras:
        nir1: &nir {sensor: {blur_px: {uniform: [0.5, 1.1]}}}
        nir2: *nir
    - *at_940
    - preset: paper
      lights: {face: {<<: *face, wavelength_nm: 850}, eye: {<<: *eye, wavelength_nm: 850}}
      cameras: {nir1: &briefer {<<: *nir, exposure_s: 0.00225}, nir2: *briefer}
    - li
