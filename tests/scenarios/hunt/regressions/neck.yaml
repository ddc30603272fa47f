description: The neck of a raised head was taken for a second face.
seed: 0
count: 1
first_case: 25
subjects:
- {distance_mm: 988.1, pitch_deg: -44.04, roll_deg: 0.0}
environment: {clutter: 6}
limits:
  false_face_rate: {max: 0}
