name: microsleep
description: >-
  The eyes close for 1 to 2 s. After Euro NCAP, Driver Engagement (2026).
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
      - {lids_closed: 1, for_s: {uniform: [1, 2]}, expect: microsleep, within_s: 2}
environment:
  place: car
  driver_side: {choice: [left, right]}
  light: sun
  ambient_lux: {log_uniform: [10000, 100000]}
  light_azimuth_deg: {uniform: [-120, 120]}
  light_elevation_deg: {uniform: [5, 45]}
  light_changes: {sweep: [trees, tunnels, night]}
limits:  # what the present models reach, and not the criteria of any protocol
  event_detected_rate: {min: 0.83}
  event_latency_s: {max: 1.2}
  false_events_per_hour: {max: 100}
  zone_accuracy: {min: 0.81}
  closed_eye_accuracy: {min: 0.9}
  pose_mae_deg: {max: 1.2}
