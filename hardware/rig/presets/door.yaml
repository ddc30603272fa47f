# A door terminal: a NIR camera with a rolling shutter and steady light, and a small thermal camera beside it.
# The values are typical of such parts, and assumed.
format_version: 2
geometry: assumed
working_distance_mm: 700

cameras:
  nir:
    band: nir
    width_px: 640
    height_px: 480
    fov_deg: 55
    k1: -0.1
    shutter: rolling
    readout_s: 0.016
    exposure_s: auto
  heat:
    band: thermal
    width_px: 160
    height_px: 120
    fov_deg: 50
    k1: -0.15
    position_mm: [35, 0, 0]
    rate_hz: 9
    sensor: {netd_k: 0.05}

lights:
  panel: {shape: board, position_mm: [0, -45, 0], leds: 12, radius_mm: 12, led_mw_per_sr: 150, half_angle_deg: 40, wavelength_nm: 850}
