# A thermal camera alone, above the edge of a bed. The rig frame lies down with the person: its y points to
# their feet and its z into the mattress. The camera stands to one side, so that they lie across its image.
# The values are typical of such parts, and assumed.
format_version: 2
geometry: assumed

cameras:
  heat:
    band: thermal
    width_px: 320
    height_px: 256
    fov_deg: 50
    k1: -0.2
    position_mm: [350, 100, 50]
    aim_at_mm: [0, 30, 900]
    roll_deg: 90
    sensor: {netd_k: 0.05}
