name: overlap
description: One person stands behind another, with anything from none to most of the face hidden.
seed: 1
count: 200
subjects:
  - &person {distance_mm: {uniform: [1000, 1200]}, x_mm: -55, y_mm: {uniform: [-40, 0]}, yaw_deg: {uniform: [-45, 45]}}
  - <<: *person
    distance_mm: {uniform: [1500, 1900]}
    x_mm: {choice: [{uniform: [-260, -130]}, {uniform: [20, 150]}]}
    y_mm: {uniform: [-140, 20]}
