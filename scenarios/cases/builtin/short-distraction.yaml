name: short-distraction
description: >-
  Short glances away that add up to 10 s within 30 s. After Euro NCAP, Driver Engagement (2026).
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
      - repeat: 3  # 7.5 s away, which is too little for a warning
        steps: &glance
          - {look_at: {choice: [display, rear_mirror, driver_mirror, passenger_footwell, cluster]}, for_s: 2.5}
          - {look_at: road, for_s: 0.7}
      - {repeat: 2, steps: *glance, expect: distracted, within_s: 4.2}  # by 11 s away
environment:
  place: car
  driver_side: {choice: [left, right]}
  light: sun
  ambient_lux: {log_uniform: [10000, 100000]}
  light_azimuth_deg: {uniform: [-120, 120]}
  light_elevation_deg: {uniform: [5, 45]}
  light_changes: {sweep: [trees, tunnels, night]}
limits:  # what the present models reach, and not the criteria of any protocol
  event_detected_rate: {min: 0.33}
  event_latency_s: {max: 4}
  false_events_per_hour: {max: 40}
  zone_accuracy: {min: 0.69}
  closed_eye_accuracy: {min: 0.89}
  pose_mae_deg: {max: 1.35}
