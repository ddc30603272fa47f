name: kiosk-visitors
description: People at the kiosk of docs/rig-tutorial.md, in darkness or in room light. A third wear glasses.
seed: 1
count: 12
rig: rig.yaml
subjects:
  - distance_mm: {uniform: [500, 800]}
    x_mm: {uniform: [-100, 100]}
    y_mm: {uniform: [-60, 60]}
    yaw_deg: {uniform: [-30, 30]}
    pitch_deg: {uniform: [-15, 15]}
    eyewear: {choice: [none, none, clear]}
environment:
  ambient_lux: {choice: [0, {uniform: [100, 500]}]}
limits:
  registered_rate: {min: 0.97}
  wrong_rate: {max: 0.005}
  pose_mae_deg: {max: 2.5}
