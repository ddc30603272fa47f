baseline_mm: 200
lamps: {wavelength_nm: 850, ring_radius_mm: 20, ring_leds: 12, off_axis_mm: -60, off_axis_leds: 20, led_mw_per_sr: 50, half_angle_deg: 30}
nir: {focal_px: 600, width_px: 800, height_px: 600, bits: 12, read_noise_e: 20, drop_rate: 0.01}
thermal: {width_px: 320, height_px: 240, focal_px: 420, rate_hz: 9, netd_k: 0.05}
timing: {exposure_s: 0.002, lamp_settle_s: 0.02, relay_kind: solid_state}
relays: {delay_s: 0.002}
