description: A head that is turned away was reported at twice its distance.
seed: 0
count: 1
first_case: 16
subjects:
- {distance_mm: 1134.0, yaw_deg: -74.47, pitch_deg: 36.18, roll_deg: -43.24, eyewear: sunglasses}
limits:
  false_face_rate: {max: 0}
