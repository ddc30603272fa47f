name: knocked
description: One camera has been knocked by 2° to 8°, which must be reported as drift.
seed: 1
count: 70
paired: false  # so that it meets as many people as it has cases
subjects:
  - distance_mm: {uniform: [600, 1500]}
    yaw_deg: {uniform: [-45, 45]}
    pitch_deg: {uniform: [-30, 30]}
rig:
  preset: paper
  cameras: {sweep: [{nir1: &knocked {faults: {knocked_deg: {uniform: [2, 8]}}}}, {nir2: *knocked}, {thermal: *knocked}]}
limits:
  registered_rate: {min: 0.98}
  wrong_rate: {max: 0.005}
  false_face_rate: {max: 0.02}
  pose_mae_deg: {max: 1.15}
  drift_reported_rate: {min: 0.95}
  false_alarm_rate: {max: 0.02}
method_limits:
  paper:
    registered_rate: {min: 0}
    wrong_rate: {max: 0.01}
