# The rig of docs/rig-tutorial.md, as its data sheets give it. The parts are made up.
format_version: 2
working_distance_mm: 650

cameras:
  front:
    band: nir
    width_px: 640
    height_px: 400
    focal_px: 600            # a 3.6 mm lens over 6 µm pixels
    k1: -0.12
    position_mm: [0, 180, 0] # below the screen
    aim_at_mm: [0, 0, 650]
    rate_hz: 30
    bits: 10
    exposure_s: 0.0002
    sensor: {pitch_um: 6, f_number: 2.4, quantum_efficiency: 0.15, full_well_e: 20000, read_noise_e: 10}

lights:
  flood:
    shape: board
    leds: 4
    radius_mm: 8
    led_mw_per_sr: 450
    half_angle_deg: 35
    wavelength_nm: 940
    at: front
    offset_mm: [40, 0, 0]
    switching: strobe
