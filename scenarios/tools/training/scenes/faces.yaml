description: One person in far more conditions than any built-in scenario has.
count: 100000
subjects:
  - distance_mm: {choice: [{uniform: [520, 1600]}, {uniform: [520, 1600]}, {uniform: [700, 1500]}, {uniform: [1400, 3200]}]}
    yaw_deg: {choice: [{uniform: [-50, 50]}, {uniform: [-50, 50]}, {uniform: [-88, 88]}]}
    pitch_deg: {choice: [{uniform: [-33, 33]}, {uniform: [-33, 33]}, {uniform: [-66, 66]}]}
    roll_deg: {choice: [{uniform: [-18, 18]}, {uniform: [-18, 18]}, {uniform: [-40, 40]}]}
    eyewear: {choice: [none, none, none, none, none, none, none, none, none, none, clear, clear, coated, coated, sunglasses]}
    occluder: {choice: [none, none, none, none, none, none, none, none, none, none, none, none, none, none, mask, hat, hair, hand]}
    earrings: {choice: [false, false, false, false, true]}
    reflective_vest: {choice: [false, false, false, false, false, false, false, false, false, true]}
    reflex_gain: {choice: [1, {log_uniform: [0.2, 5]}]}
    lids_closed: {choice: [0, 0, 0, 0, 0, {uniform: [0, 0.3]}, {uniform: [0, 1]}]}
    motion:
      choice:
        - {}
        - {}
        - {}
        - yaw_deg_s: {uniform: [-110, 110]}
          pitch_deg_s: {uniform: [-60, 60]}
          x_mm_s: {normal: [0, 80]}
          blinks_per_min: 40
          saccades_per_min: 150
environment:
  choice:
    - {air_c: {uniform: [17, 27]}, clutter: {choice: [0, 0, 2, 6]}}
    - {air_c: {uniform: [17, 27]}, clutter: {choice: [0, 0, 2, 6]}}
    - {air_c: {uniform: [17, 27]}, clutter: {choice: [0, 0, 2, 6]}, ambient_lux: {log_uniform: [1, 1500]}, light: {choice: [led, tungsten]}}
    - air_c: {choice: [{uniform: [-5, 20]}, {uniform: [25, 36]}]}
      wind_m_s: {choice: [0, {uniform: [0, 4]}]}
      clutter: {choice: [0, 4]}
      ambient_lux: {choice: [0, {log_uniform: [10, 30000]}]}
      light: sun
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
        thermal: &thermal
          sensor:
            blur_px: {choice: [{uniform: [0.5, 1.1]}, {uniform: [0.5, 2.2]}]}
            netd_k: {log_uniform: [0.04, 0.13]}
            fixed_pattern: {uniform: [0.5, 2.5]}
            shading_k: {normal: [0, 0.4]}
    - *at_940
    - preset: paper
      lights: {face: {<<: *face, wavelength_nm: 850}, eye: {<<: *eye, wavelength_nm: 850}}
      cameras: {nir1: &briefer {<<: *nir, exposure_s: 0.00225}, nir2: *briefer, thermal: *thermal}
