# The camera of Li et al. 2006: one NIR camera in a ring of 850 nm LEDs, behind a long-pass filter.
# The paper gives the filter's curve and the wavelength; the other values are assumed.
format_version: 1
layout: one_camera

lamps: {wavelength_nm: 850, ring_radius_mm: 35, ring_leds: 36, led_mw_per_sr: 200, half_angle_deg: 35}
nir: {filter: longpass, focal_px: 850}
timing: {exposure_s: 0.0004}   # skin at 0.5 m stays just under saturation

# For the real back end, name one of these.
# devices:
#   nir1: {guid: "0x00B09D0100000001"}
#   nir1: {v4l2: /dev/v4l/by-id/your-camera}
