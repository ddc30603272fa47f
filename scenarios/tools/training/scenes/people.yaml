description: A sitting for recognition, before either rig. Each person has several.
count: 100000
subjects:
  - choice:
      - &facing
        distance_mm: {uniform: [500, 1200]}
        yaw_deg: {normal: [0, 11]}
        pitch_deg: {normal: [0, 10]}
        eyewear: {choice: [none, none, none, none, clear, coated]}
        lids_closed: {choice: [0, 0, 0, 0, {uniform: [0, 0.7]}]}
        expression: {choice: [null, null, null, {choice: [laugh, surprise, grimace, frown]}]}
        reflex_gain: {choice: [1, {log_uniform: [0.3, 10]}]}
      - *facing
      - {<<: *facing, yaw_deg: {uniform: [-50, 50]}, pitch_deg: {uniform: [-25, 25]}}
environment:
  air_c: {uniform: [15, 29]}
  ambient_lux: {choice: [0, {log_uniform: [20, 600]}]}
  light: {choice: [led, tungsten]}
rig: {choice: [li, li, paper]}
