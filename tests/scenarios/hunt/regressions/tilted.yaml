description: A covered face at 50° of roll was missed.
seed: 0
count: 1
first_case: 19
subjects:
- {distance_mm: 1000.0, pitch_deg: -29.14, roll_deg: 50.0, eyewear: sunglasses, occluder: mask}
environment: {air_c: 35.0, clutter: 6}
limits:
  registered_rate: {min: 1}
