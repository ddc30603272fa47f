name: bad-timing
description: Slow and bouncing relays, skewed cameras, lost frames and shutter calibrations.
seed: 1
count: 200
subjects:
  - distance_mm: {uniform: [600, 1500]}
    yaw_deg: {uniform: [-45, 45]}
    pitch_deg: {uniform: [-30, 30]}
    motion: {yaw_deg_s: {uniform: [-30, 30]}}
rig:
  preset: paper
  relays: {delay_s: {uniform: [0.018, 0.028]}, release_s: {uniform: [0.01, 0.028]}, jitter_s: 0.003, bounce_s: 0.005}
  cameras:
    nir1: {faults: {drop_rate: 0.03}}
    nir2: {faults: {drop_rate: 0.03}, sensor: {skew_s: {uniform: [0, 0.004]}}}
    thermal: {faults: {drop_rate: 0.03, freeze_at_s: {uniform: [-0.3, 0.3]}}, sensor: {latency_s: {uniform: [0, 0.02]}}}
limits:
  registered_rate: {min: 0.98}
  ok_rate: {min: 0.6}
  wrong_rate: {max: 0.005}
  false_face_rate: {max: 0.02}
  pose_mae_deg: {max: 1.2}
  false_alarm_rate: {max: 0.02}
method_limits:
  paper:
    registered_rate: {min: 0.7}
    wrong_rate: {max: 0.01}
    pose_mae_deg: {max: 3.9}
