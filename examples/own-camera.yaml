# A rig on drivers of your own. Their module is imported from the working folder, or from an installed package.
format_version: 2
geometry: measured   # this camera is made up; for a real one, name its calibration instead
cameras:
  front:
    band: nir
    width_px: 640
    height_px: 480
    fov_deg: 50
    device: {driver: examples.own_camera:Camera, options: {sensitivity: 200}}
lights:
  flash:
    at: front
    offset_mm: [40, 0, 0]
    switching: strobe
    device: {driver: examples.own_camera:Lamp}
