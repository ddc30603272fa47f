name: occlusion
description: A mask, a hat, hair or a hand over part of the face.
seed: 1
count: 50
subjects:
  - distance_mm: {uniform: [600, 1500]}
    yaw_deg: {uniform: [-45, 45]}
    pitch_deg: {uniform: [-30, 30]}
    occluder: {sweep: [mask, hat, hair, hand]}
limits:
  registered_rate: {min: 0.9}
  ok_rate: {min: 0.6}
  wrong_rate: {max: 0.005}
  pose_mae_deg: {max: 4}
