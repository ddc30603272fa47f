name: sunglasses
description: Tinted lenses that pass 10 to 90 % of NIR.
seed: 1
count: 200
subjects:
  - distance_mm: {uniform: [600, 1500]}
    yaw_deg: {uniform: [-45, 45]}
    pitch_deg: {uniform: [-30, 30]}
    eyewear: sunglasses
limits:
  registered_rate: {min: 0.9}
  ok_rate: {min: 0.6}
  wrong_rate: {max: 0.005}
  pose_mae_deg: {max: 4}
