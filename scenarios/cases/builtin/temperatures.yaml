name: temperatures
description: An exact radiometric camera of 320x256, on bare faces and behind spectacles, masks, hair and hands.
seed: 1
count: 200
rig:
  cameras:
    heat: {band: thermal, width_px: 320, height_px: 256, fov_deg: 40, radiometric: true, sensor: {accuracy_k: 0}}
subjects:
  - distance_mm: {uniform: [500, 1200]}
    yaw_deg: {uniform: [-45, 45]}
    eyewear: {choice: [none, none, none, clear]}
    occluder: {choice: [none, none, mask, hair, hand]}
limits:
  registered_rate: {min: 0.98}
  pose_mae_deg: {max: 2}
  canthus_error_k: {max: 0.19}
  nose_error_k: {max: 0.3}
  forehead_error_k: {max: 0.12}
  cheek_error_k: {max: 0.16}
  mouth_error_k: {max: 0.29}
  canthus_given_rate: {min: 0.7}
  nose_given_rate: {min: 0.7}
  temperature_given_rate: {min: 0.7}
  hidden_given_rate: {max: 0.05}
