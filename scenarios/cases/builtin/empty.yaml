name: empty
description: A bare room with nobody in it.
seed: 1
count: 8
subjects: []
limits:
  false_face_rate: {max: 0}
  flash_rate: {max: 0}
