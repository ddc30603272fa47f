# Driver monitoring: one wide NIR camera that looks up from the steering column, between two strobed LEDs.
# The values are typical of such sensors, and assumed.
format_version: 2
geometry: assumed
zones: car

cameras:
  column:
    band: nir
    width_px: 1280
    height_px: 800
    lens: fisheye
    fov_deg: 100
    k1: 0.03
    position_mm: [0, 280, 50]
    aim_at_mm: [0, 0, 700]
    rate_hz: 30
    bits: 10
    exposure_s: auto
    max_exposure_s: 0.003

lights:
  left: &led {at: column, offset_mm: [-35, 0, 0], led_mw_per_sr: 3500, half_angle_deg: 40, wavelength_nm: 940, switching: strobe}
  right: {<<: *led, offset_mm: [35, 0, 0]}
