name: occlusion
description: A mask, a hat, hair or a hand over part of the face.
seed: 1
count: 50
paired: false  # so that it meets as many people as it has cases
subjects:
  - distance_mm: {uniform: [600, 1500]}
    yaw_deg: {uniform: [-45, 45]}
    pitch_deg: {uniform: [-30, 30]}
    occluder: {sweep: [mask, hat, hair, hand]}
limits:
  registered_rate: {min: 0.98}
  ok_rate: {min: 0.95}
  wrong_rate: {max: 0.005}
  false_face_rate: {max: 0.02}
  pose_mae_deg: {max: 1.45}
  false_alarm_rate: {max: 0.02}
method_limits:
  paper:
    registered_rate: {min: 0.55}
    wrong_rate: {max: 0.01}
    pose_mae_deg: {max: 4.5}
