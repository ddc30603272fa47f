description: Groups with bare arms and hands, profiles, glasses and masks, among heaters and lamps, often out of focus.
seed: 1
count: 400
subjects:
  choice:
    - []
    - - &anyone
        distance_mm: {uniform: [700, 3000]}
        yaw_deg: {uniform: [-90, 90]}
        pitch_deg: {uniform: [-30, 30]}
        eyewear: {choice: [none, none, clear]}
        occluder: {choice: [none, none, none, none, none, mask, mask, hat, hair, hand]}
    - [*anyone, &farther {<<: *anyone, distance_mm: {uniform: [1300, 3000]}}]
    - [*farther, *farther, *farther, *farther]
environment: {air_c: {uniform: [17, 28]}, clutter: {choice: [3, 6, 10]}}
rig:
  preset: paper
  cameras: {thermal: {sensor: {blur_px: {uniform: [0.4, 1.0]}, netd_k: 0.05}}}
