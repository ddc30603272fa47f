name: glare
description: Strong, highly reflective spectacles, tilted so that they mirror the lamps onto the pupils.
seed: 1
count: 200
subjects:
  - distance_mm: {uniform: [600, 1100]}
    x_mm: {uniform: [-80, -30]}
    y_mm: {uniform: [-30, 0]}
    yaw_deg: {uniform: [-7, 7]}
    pitch_deg: {uniform: [-13, -3]}
    roll_deg: {uniform: [-5, 5]}
    eyewear: {kind: coated, power_dioptres: {uniform: [-8, 2]}, tilt_deg: 8, wrap_deg: {uniform: [0, 4]}, surface_reflectance: {uniform: [0.1, 0.2]}}
limits:
  registered_rate: {min: 0.98}
  ok_rate: {min: 0.95}
  wrong_rate: {max: 0.005}
  false_face_rate: {max: 0.02}
  pose_mae_deg: {max: 1.2}
  glare_as_pupil_rate: {max: 0.01}
  stray_pupil_rate: {max: 0.01}
  two_pupil_rate: {min: 0.12}
  false_alarm_rate: {max: 0.02}
method_limits:
  paper:
    registered_rate: {min: 0}
    wrong_rate: {max: 0.01}
