name: eyeglasses
description: Clear and coated spectacles from -6 to +4 dioptres.
seed: 1
count: 100
paired: false  # so that it meets as many people as it has cases
subjects:
  - distance_mm: {uniform: [600, 1500]}
    yaw_deg: {uniform: [-45, 45]}
    pitch_deg: {uniform: [-30, 30]}
    eyewear: {kind: {sweep: [clear, coated]}, power_dioptres: {uniform: [-6, 4]}}
limits:
  registered_rate: {min: 0.98}
  ok_rate: {min: 0.95}
  wrong_rate: {max: 0.005}
  false_face_rate: {max: 0.02}
  pose_mae_deg: {max: 1.25}
  glare_as_pupil_rate: {max: 0.01}
  false_alarm_rate: {max: 0.02}
method_limits:
  paper:
    registered_rate: {min: 0.35}
    wrong_rate: {max: 0.01}
    pose_mae_deg: {max: 5.3}
