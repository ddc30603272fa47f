name: drift
description: NIR camera 2 has turned by 0.3° to 1° since calibration, which must be reported.
seed: 1
count: 200
subjects:
  - distance_mm: {uniform: [600, 1500]}
    yaw_deg: {uniform: [-45, 45]}
    pitch_deg: {uniform: [-30, 30]}
rig:
  preset: paper
  cameras: {nir2: {faults: {knocked_deg: {uniform: [0.3, 1]}}}}
limits:
  registered_rate: {min: 0.98}
  wrong_rate: {max: 0.005}
  false_face_rate: {max: 0.02}
  pose_mae_deg: {max: 1.25}
  drift_reported_rate: {min: 0.85}
method_limits:
  paper:
    registered_rate: {min: 0}
    wrong_rate: {max: 0.01}
