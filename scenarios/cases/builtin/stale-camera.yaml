name: stale-camera
description: One camera shows a turning head 0.2 to 0.6 s late, which must be reported by its name.
seed: 1
count: 70
paired: false  # so that it meets as many people as it has cases
subjects:
  - distance_mm: {uniform: [600, 1500]}
    yaw_deg: {uniform: [-45, 45]}
    pitch_deg: {uniform: [-30, 30]}
    motion: {yaw_deg_s: {choice: [{uniform: [-60, -25]}, {uniform: [25, 60]}]}, period_s: 4}
rig:
  preset: paper
  cameras: {sweep: [{nir1: &stale {faults: {stale_s: {uniform: [0.2, 0.6]}}}}, {nir2: *stale}, {thermal: *stale}]}
limits:
  registered_rate: {min: 0.98}
  wrong_rate: {max: 0.005}
  false_face_rate: {max: 0.02}
  pose_mae_deg: {max: 1.3}
  fault_reported_rate: {min: 0.93}
  false_alarm_rate: {max: 0.05}
method_limits:
  paper:
    registered_rate: {min: 0}
    wrong_rate: {max: 0.01}
    pose_mae_deg: {max: 16}
