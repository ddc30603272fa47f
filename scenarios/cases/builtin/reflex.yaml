name: reflex
description: Pupil reflexes a third and three times as bright as assumed, at 940 nm, and at 850 nm.
seed: 1
count: 50
paired: false  # so that it meets as many people as it has cases
subjects:
  - distance_mm: {uniform: [600, 1500]}
    yaw_deg: {uniform: [-45, 45]}
    pitch_deg: {uniform: [-30, 30]}
    reflex_gain: {sweep: [0.33, 3]}
rig:
  sweep:
    - paper
    - preset: paper
      lights: {face: {wavelength_nm: 850}, eye: {wavelength_nm: 850}}
      cameras: {nir1: {exposure_s: 0.002}, nir2: {exposure_s: 0.002}}
limits:
  registered_rate: {min: 0.98}
  ok_rate: {min: 0.95}
  wrong_rate: {max: 0.005}
  false_face_rate: {max: 0.02}
  pose_mae_deg: {max: 1.2}
  false_alarm_rate: {max: 0.02}
method_limits:
  paper:
    registered_rate: {min: 0.8}
    wrong_rate: {max: 0.01}
    pose_mae_deg: {max: 4.1}
