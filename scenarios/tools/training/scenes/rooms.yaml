description: Up to four people, or nobody, among warm clutter.
count: 100000
subjects:
  choice:
    - []
    - - &anyone
        distance_mm: {log_uniform: [430, 3600]}
        yaw_deg: {uniform: [-88, 88]}
        pitch_deg: {choice: [{uniform: [-33, 33]}, {uniform: [-66, 66]}]}
        roll_deg: {choice: [{uniform: [-18, 18]}, {uniform: [-40, 40]}]}
        eyewear: {choice: [none, none, clear]}
        occluder: {choice: [none, none, none, none, none, none, none, none, mask, hat, hair, hand]}
    - [{<<: *anyone, in_bed: {choice: [false, false, true]}}]
    - [*anyone, &farther {<<: *anyone, distance_mm: {uniform: [1200, 3400]}}]
    - [*farther, *farther, *farther, *farther]
environment:
  air_c: {choice: [{uniform: [17, 27]}, {uniform: [17, 27]}, {uniform: [-5, 36]}]}
  wind_m_s: {choice: [0, 0, 0, {uniform: [0, 4]}]}
  clutter: {choice: [0, 3, 6, 10, 16, 16]}
rig:
  preset: paper
  cameras:
    thermal:
      sensor: {blur_px: {uniform: [0.3, 1.0]}, netd_k: {log_uniform: [0.015, 0.06]}, shading_k: {normal: [0, 0.4]}}
