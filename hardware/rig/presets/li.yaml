# The camera of Li et al. 2006: one NIR camera in a steady ring of 850 nm LEDs, behind a long-pass filter.
# The paper gives the filter's curve and the wavelength; the other values are assumed.
format_version: 2
geometry: assumed
working_distance_mm: 750

cameras:
  nir1:
    band: nir
    width_px: 640
    height_px: 480
    focal_px: [850, 850.5028]
    cx_px: 311.2695
    cy_px: 258.8132
    k1: -0.14815
    k2: 0.15027
    p1: 0.0018
    p2: -0.0012
    exposure_s: 0.0004       # skin at 0.5 m stays just under saturation
    sensor:
      filter: longpass
      response: ccd
      f_number: 1.4
      pitch_um: 7.4
      full_well_e: 15000
      read_noise_e: 14
      gain_pattern: 0.007
      smear: 3.0e-5
      transfer_s: 0.03
    device: {driver: flea2}  # add its guid; or {driver: v4l2, path: /dev/v4l/by-id/your-camera}

lights:
  ring: {shape: ring, at: nir1, leds: 36, radius_mm: 35, led_mw_per_sr: 200, half_angle_deg: 35, wavelength_nm: 850}

pattern: [{name: face}]
