name: empty-clutter
description: Nobody, among mugs, radiators, warm globes, chrome and reflectors.
seed: 1
count: 200
subjects: []
environment: {clutter: {choice: [4, 8, 12]}}
limits:
  false_face_rate: {max: 0.01}
