# The rig of Zhou et al. 2018: two NIR cameras, a thermal one between them, and two flashes.
# Lenses and places are their Tables 1 and 2, with k1 and k2 refitted (docs/papers.md). The rest is assumed.
format_version: 2
geometry: assumed
working_distance_mm: 1000

cameras:
  nir1:                      # on the right, seen from behind the rig
    band: nir
    width_px: 640
    height_px: 480
    focal_px: [1046.5966, 1047.2157]
    cx_px: 311.2695
    cy_px: 258.8132
    k1: -0.2246
    k2: 0.3454
    p1: 0.0018
    p2: -0.0012
    exposure_s: 0.005        # skin at 0.6 m stays just under saturation
    sensor: &ccd             # near the Sony ICX424
      response: ccd
      f_number: 1.4
      pitch_um: 7.4
      full_well_e: 15000
      read_noise_e: 14
      gain_pattern: 0.007
      smear: 3.0e-5
      transfer_s: 0.03
    device: {driver: flea2}
  nir2:
    band: nir
    width_px: 640
    height_px: 480
    focal_px: [1055.7334, 1056.2581]
    cx_px: 302.0133
    cy_px: 276.4582
    k1: -0.2299
    k2: 0.3863
    p1: 0.0024
    p2: 0.0004
    position_mm: [-113.2909, -2.3246, -3.7805]
    aim_at_mm: [-121.3442, -14.7635, 996.1097]
    roll_deg: 0.97862
    exposure_s: 0.005
    sensor: {<<: *ccd, skew_s: 0.0002}
    device: {driver: flea2}
  thermal:
    band: thermal
    width_px: 640
    height_px: 480
    focal_px: [841.6957, 840.2238]
    cx_px: 322.0687
    cy_px: 246.3135
    k1: -0.3941
    k2: 0.1577
    p1: -0.0026
    p2: -0.0009
    position_mm: [-55.0674, 0.2844, 5.9155]
    aim_at_mm: [-54.6206, -6.0037, 1005.8957]
    roll_deg: 0.48824
    device: {driver: tamarisk}

lights:
  face:                      # a board above each lens
    <<: &leds {at: [nir1, nir2], wavelength_nm: 940, led_mw_per_sr: 20, half_angle_deg: 25, switching: relay}
    shape: board
    leds: 60
    radius_mm: 25
    offset_mm: [0, -80, 0]
    device: {driver: phidget, channel: 0}
  eye:                       # a ring round each lens
    <<: *leds
    shape: ring
    leds: 48
    radius_mm: 15
    device: {driver: phidget, channel: 1}

pattern:
  - {name: face, lights: face}
  - {name: eye, lights: eye}

timing: {max_pair_s: 0.07}
