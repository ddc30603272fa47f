name: reflex
description: Pupil reflexes a third and three times as bright as assumed, at 940 nm, and at 850 nm.
seed: 1
count: 50
subjects:
  - distance_mm: {uniform: [600, 1500]}
    yaw_deg: {uniform: [-45, 45]}
    pitch_deg: {uniform: [-30, 30]}
    reflex_gain: {sweep: [0.33, 3]}
rig:
  sweep:
    - {}
    - {lamps: {wavelength_nm: 850}, timing: {exposure_s: 0.002}}
limits:
  registered_rate: {min: 0.9}
  ok_rate: {min: 0.6}
  wrong_rate: {max: 0.005}
  pose_mae_deg: {max: 4}
