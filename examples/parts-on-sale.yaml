# A rig like the paper's, from the parts in docs/bring-up.md. The lenses, places and LEDs are assumed.
format_version: 2
geometry: assumed            # until `calibration:` names the result of `eyeshine calibrate rig`

cameras:
  right:
    <<: &dart {band: nir, width_px: 1280, height_px: 960, fov_deg: 34, exposure_s: 0.005, sensor: {pitch_um: 3.45}}
    position_mm: [57, 0, 0]
    device: {driver: genicam, usb: your-first-camera, offset_px: [320, 120], sync_line: Line3}
  left:
    <<: *dart
    position_mm: [-57, 0, 0]
    device: {driver: genicam, usb: your-second-camera, offset_px: [320, 120], trigger_line: Line2, triggered_by: right}
  heat:
    band: thermal
    width_px: 640
    height_px: 512
    fov_deg: 50
    device: {driver: boson, path: /dev/v4l/by-id/your-boson-video-index0}

lights:
  face:
    <<: &leds {at: [right, left], wavelength_nm: 850, led_mw_per_sr: 40, switching: relay}
    shape: board
    offset_mm: [0, -80, 0]
    device: {driver: phidget, serial_number: 1, hub_port: 0, channel: 0}
  eye:
    <<: *leds
    shape: ring
    device: {driver: phidget, serial_number: 1, hub_port: 0, channel: 1}

pattern:
  - {name: face, lights: face}
  - {name: eye, lights: eye}

timing: {relay_kind: solid_state}
