description: One person before a thermal camera, of any size from 160x120 up.
count: 100000
subjects:
  - distance_mm: {choice: [{uniform: [520, 1100]}, {uniform: [600, 1600]}, {uniform: [600, 1600]}]}
    yaw_deg: {choice: [{uniform: [-45, 45]}, {uniform: [-45, 45]}, {uniform: [-80, 80]}]}
    pitch_deg: {choice: [{uniform: [-33, 33]}, {uniform: [-33, 33]}, {uniform: [-66, 66]}]}
    roll_deg: {choice: [{uniform: [-18, 18]}, {uniform: [-18, 18]}, {uniform: [-40, 40]}]}
    eyewear: {choice: [none, none, none, none, clear]}
    occluder: {choice: [none, none, none, none, none, none, none, none, none, none, none, none, none, none, none, none, mask, hat, hair, hand]}
    lids_closed: {choice: [0, 0, 0, 0, {uniform: [0, 1]}, 1]}
    expression: {choice: [null, null, null, {choice: [smile, laugh, talk, surprise, grimace, frown, pucker]}]}
    in_bed: {choice: [false, false, false, false, false, false, false, false, false, false, false, true]}
environment:
  choice:
    - &indoors {air_c: {uniform: [17, 27]}, clutter: {choice: [0, 0, 2, 6]}}
    - *indoors
    - *indoors
    - air_c: {choice: [{uniform: [-5, 20]}, {uniform: [25, 36]}]}
      wind_m_s: {choice: [0, {uniform: [0, 4]}]}
      clutter: {choice: [0, 4]}
rig:
  cameras:
    heat:
      choice:
        - &large
          band: thermal
          width_px: 640
          height_px: 480
          fov_deg: {uniform: [36, 55]}
          sensor:
            blur_px: {choice: [{uniform: [0.5, 1.1]}, {uniform: [0.5, 2.2]}]}
            netd_k: {log_uniform: [0.03, 0.13]}
            fixed_pattern: {uniform: [0.5, 2.5]}
            shading_k: {normal: [0, 0.4]}
        - *large
        - *large
        - &small
          <<: *large
          width_px: 320
          height_px: 256
          fov_deg: {uniform: [36, 60]}
          sensor: {blur_px: {uniform: [0.5, 1.0]}, netd_k: {log_uniform: [0.03, 0.1]}, fixed_pattern: {uniform: [0.5, 2]}}
        - *small
        - {<<: *small, width_px: 160, height_px: 120, fov_deg: {uniform: [36, 55]}}
