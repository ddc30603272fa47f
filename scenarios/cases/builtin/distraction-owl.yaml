name: distraction-owl
description: >-
  One glance of 4 s away from the road, made with the head. After Euro NCAP, Driver Engagement (2026).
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
      - look_at:
          choice: [driver_window, passenger_window, passenger_footwell, passenger, display, rear_mirror, driver_mirror, passenger_mirror]
        head_share: {uniform: [0.8, 0.95]}
        for_s: 4
        expect: distracted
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
  false_events_per_hour: {max: 75}
  zone_accuracy: {min: 0.8}
  closed_eye_accuracy: {min: 0.75}
  pose_mae_deg: {max: 1.35}
