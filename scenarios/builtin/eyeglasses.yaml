name: eyeglasses
description: Clear and coated spectacles from -6 to +4 dioptres.
seed: 1
count: 100
subjects:
  - distance_mm: {uniform: [600, 1500]}
    yaw_deg: {uniform: [-45, 45]}
    pitch_deg: {uniform: [-30, 30]}
    eyewear: {kind: {sweep: [clear, coated]}, power_dioptres: {uniform: [-6, 4]}}
limits:
  registered_rate: {min: 0.97}
  ok_rate: {min: 0.9}
  wrong_rate: {max: 0.005}
  pose_mae_deg: {max: 2.5}
  glare_as_pupil_rate: {max: 0.01}
