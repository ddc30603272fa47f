name: paper-grid
description: The paper's 11 yaws by 7 pitches and 23 random poses with roll, with and without glasses.
seed: 1
count: 1
paired: false  # so that it meets as many people as it has cases
subjects:
  sweep:
    - - eyewear: &glasses {sweep: [none, clear]}
        yaw_deg: {sweep: [-75, -60, -45, -30, -15, 0, 15, 30, 45, 60, 75]}
        pitch_deg: {sweep: [-60, -40, -20, 0, 20, 40, 60]}
        roll_deg: 0
    - - eyewear: *glasses
        yaw_deg: {uniform: [-75, 75]}
        pitch_deg: {uniform: [-60, 60]}
        roll_deg: {sweep: [-33, -30, -27, -24, -21, -18, -15, -12, -9, -6, -3, 0, 3, 6, 9, 12, 15, 18, 21, 24, 27, 30, 33]}
limits:
  registered_rate: [{min: 0.98, within: &inner {yaw_deg: 60, pitch_deg: 45}}, {min: 0.95}]
  ok_rate: {min: 0.9}
  wrong_rate: {max: 0.005}
  false_face_rate: {max: 0.02}
  pose_mae_deg: [{max: 1.45, within: *inner}, {max: 2.8}]
method_limits:
  paper:
    registered_rate: {min: 0.2}
    wrong_rate: {max: 0.01}
    pose_mae_deg: {max: 9}
