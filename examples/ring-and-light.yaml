# eyeshine validate examples/ring-and-light.yaml --out out/ring-and-light
# The answer is in docs/design-studies.md.
name: ring-and-light
description: Which ring radius and light position keep pupils usable behind spectacles at 0.7 m?
seed: 1
count: 50                      # people; each of them sits for all nine designs
subjects:
  - distance_mm: 700
    x_mm: {uniform: [-50, 50]}
    y_mm: {uniform: [-30, 10]}
    yaw_deg: {normal: [0, 6]}  # facing the rig, which is when spectacles mirror its lights
    pitch_deg: {normal: [0, 6]}
    roll_deg: {normal: [0, 4]}
    gaze_yaw_deg: {normal: [0, 8]}
    gaze_pitch_deg: {normal: [0, 5]}
    eyewear: {choice: [clear, coated]}
rig:                           # an eye tracker that takes a bright-pupil and a dark-pupil frame in turn
  cameras:
    cam: {band: nir, width_px: 480, height_px: 480, focal_px: 1100, rate_hz: 60, exposure_s: 0.001}
  lights:
    ring:
      shape: ring
      at: cam
      switching: strobe
      radius_mm: {sweep: [6, 12, 24]}
    board:
      shape: board
      at: cam
      switching: strobe
      aim_at_mm: [0, 0, 700]
      offset_mm: {sweep: [[0, 60, 0], [0, 200, 0], [0, -200, 0]]}  # just below the lens, far below, far above
  pattern:
    - {name: bright, lights: ring}
    - {name: dark, lights: board}
