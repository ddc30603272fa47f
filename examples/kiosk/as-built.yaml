description: It stands in for a recording of the real kiosk, whose lens is softer and whose LEDs are weaker than rig.yaml says.
seed: 2
count: 4
rig:
  cameras:
    front:
      band: nir
      width_px: 640
      height_px: 400
      focal_px: 600
      k1: -0.12
      position_mm: [0, 180, 0]
      aim_at_mm: [0, 0, 650]
      bits: 10
      max_exposure_s: 0.003
      sensor: {blur_px: 2, pitch_um: 6, f_number: 2.4, quantum_efficiency: 0.15, full_well_e: 20000, read_noise_e: 10}
  lights:
    flood:
      shape: board
      leds: 4
      radius_mm: 8
      led_mw_per_sr: 170
      half_angle_deg: 35
      wavelength_nm: 940
      at: front
      offset_mm: [40, 0, 0]
      switching: strobe
subjects:
  - {distance_mm: 650, x_mm: 0, y_mm: 0, yaw_deg: {uniform: [-15, 15]}}
