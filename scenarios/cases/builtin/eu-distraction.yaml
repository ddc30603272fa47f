name: eu-distraction
description: >-
  A look down into the cabin, with the warning times of Regulation (EU) 2023/2590 for over 50 km/h and for over 20 km/h.
seed: 1
count: 2
paired: false
rig: cab
subjects:
  - eyewear: {sweep: [none, clear, sunglasses]}
    occluder: {choice: [none, none, mask, cap]}
    stature_mm: {uniform: [1500, 1950]}
    script:
      - {look_at: road, for_s: 4}
      - choice:
          - {look_at: &down {choice: [lap, console, passenger_footwell]}, for_s: 3.5, expect: distracted}
          - {look_at: *down, for_s: 6, expect: distracted}
environment:
  place: car
  driver_side: {choice: [left, right]}
  light: sun
  ambient_lux: {log_uniform: [10000, 100000]}
  light_azimuth_deg: {uniform: [-120, 120]}
  light_elevation_deg: {uniform: [5, 45]}
  light_changes: {sweep: [trees, tunnels, night]}
limits:  # what the present models reach, and not the criteria of any protocol
  event_detected_rate: {min: 0.9}
  event_latency_s: {max: 3.5}
  false_events_per_hour: {max: 70}
  zone_accuracy: {min: 0.62}
  closed_eye_accuracy: {min: 0.85}
  pose_mae_deg: {max: 1.25}
