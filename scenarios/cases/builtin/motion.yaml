name: motion
description: Heads that turn at up to 90°/s, with sway, saccades and blinks.
seed: 1
count: 200
subjects:
  - distance_mm: {uniform: [600, 1500]}
    yaw_deg: {uniform: [-45, 45]}
    pitch_deg: {uniform: [-30, 30]}
    motion:
      yaw_deg_s: {uniform: [-90, 90]}
      pitch_deg_s: {uniform: [-45, 45]}
      roll_deg_s: {uniform: [-15, 15]}
      x_mm_s: {normal: [0, 20]}
      z_mm_s: {normal: [0, 20]}
      saccades_per_min: 120
      blinks_per_min: 20
limits:
  registered_rate: {min: 0.98}
  ok_rate: {min: 0.95}
  wrong_rate: {max: 0.005}
  false_face_rate: {max: 0.02}
  pose_mae_deg: {max: 1.2}
  false_alarm_rate: {max: 0.02}
method_limits:
  paper:
    registered_rate: {min: 0.45}
    wrong_rate: {max: 0.01}
    pose_mae_deg: {max: 3.7}
