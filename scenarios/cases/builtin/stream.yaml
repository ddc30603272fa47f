name: stream
description: Four seconds of a head that looks about, to be tracked with few flashes.
seed: 1
count: 10
subjects:
  - distance_mm: {uniform: [900, 1500]}
    yaw_deg: {uniform: [-45, 45]}
    pitch_deg: {uniform: [-30, 30]}
    motion: {yaw_deg_s: {uniform: [-30, 30]}, pitch_deg_s: {uniform: [-15, 15]}, period_s: 3, blinks_per_min: 15}
sequence: {captures: 20, interval_s: 0.2}
limits:
  registered_rate: {min: 0.98}
  ok_rate: {min: 0.95}
  wrong_rate: {max: 0.005}
  false_face_rate: {max: 0.02}
  pose_mae_deg: {max: 1.45}
  flash_rate: {max: 0.2}
  track_switch_rate: {max: 0.01}
  false_alarm_rate: {max: 0.02}
