name: ordinary-driving
description: >-
  Half a minute of mirror checks, talk, a yawn and a turn, in which no warning may be raised. The whole is 31 minutes.
seed: 1
count: 7
paired: false
rig: cab
subjects:
  - eyewear: {sweep: [none, clear, sunglasses]}
    occluder: {choice: [none, none, mask, cap]}
    stature_mm: {uniform: [1500, 1950]}
    script:
      - {look_at: road, for_s: 5}
      - {look_at: rear_mirror, for_s: {uniform: [0.5, 1.3]}}
      - {look_at: road, mouth: {choice: [none, talk]}, for_s: 4.5}
      - {look_at: cluster, for_s: {uniform: [0.5, 1.3]}}
      - {look_at: road, for_s: 2}
      - {look_at: {choice: [driver_mirror, passenger_mirror]}, for_s: {uniform: [0.7, 1.5]}}
      - {look_at: road, steer_deg: {uniform: [-110, 110]}, for_s: 3}
      - {look_at: road, for_s: 3}
      - {look_at: {choice: [display, driver_window]}, for_s: {uniform: [0.7, 1.5]}}
      - {look_at: road, for_s: 2}
      - {mouth: {choice: [none, talk, yawn]}, for_s: 4}
      - {look_at: road, for_s: 2.5}
environment:
  place: car
  driver_side: {choice: [left, right]}
  light: sun
  ambient_lux: {log_uniform: [10000, 100000]}
  light_azimuth_deg: {uniform: [-120, 120]}
  light_elevation_deg: {uniform: [5, 45]}
  light_changes: {sweep: [trees, tunnels, night]}
limits:  # what the present models reach, and not the criteria of any protocol
  false_events_per_hour: {max: 20}
  zone_accuracy: {min: 0.76}
  closed_eye_accuracy: {min: 0.74}
  pose_mae_deg: {max: 1.3}
