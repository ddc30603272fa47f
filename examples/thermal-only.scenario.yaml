# A test, to pytest: pytest examples --eyeshine-pipeline examples.own_pipeline:ThermalOnly
seed: 1
count: 12
subjects:
  - {distance_mm: {uniform: [700, 1300]}, eyewear: {choice: [none, clear]}}
limits:
  registered_rate: {min: 0.9}
  pose_mae_deg: {max: 5}
