name: gaze
description: People at 0.7 m who look about, some of them with drooping or closed lids.
seed: 16
count: 200
subjects:
  - distance_mm: 700
    gaze_yaw_deg: {uniform: [-25, 25]}
    gaze_pitch_deg: {uniform: [-20, 20]}
    lids_closed: {choice: [0, 0, 0, 0, {uniform: [0, 1]}]}
limits:
  registered_rate: {min: 0.98}
  pose_mae_deg: {max: 1.15}
  gaze_given_rate: {min: 0.7}
  glint_found_rate: {min: 0.65}
  gaze_error_deg: {max: 5}
  gaze_rig_error_deg: {max: 4}
  gaze_yaw_gain: {min: 0.85, max: 1.1}
  gaze_pitch_gain: {min: 0.85, max: 1.1}
  gaze_coverage: {min: 0.9}
  eye_opening_given_rate: {min: 0.72}
  eye_opening_error_mm: {max: 1.7}
