# The paper's rig, with its devices. The same file serves `--backend twin` and `--backend real`.
format_version: 2
preset: paper                          # the keys below are merged into the preset's

# Written by `eyeshine calibrate rig`; relative to this file. The real back end will not run without one.
# calibration: calibration.json

cameras:
  nir1:                                # on the right, seen from behind the rig
    exposure_s: 0.005
    device:
      driver: flea2
      guid: "0x00B09D0100000001"       # `eyeshine doctor` lists the cameras on the bus
      gain_db: 0
      speed_mbit_s: 400                # 800 needs a FireWire 800 card and cable
      # libdc1394: /usr/local/lib/libdc1394.so   # if the system does not find it
  nir2:
    exposure_s: 0.005
    device: {driver: flea2, guid: "0x00B09D0100000002"}
  thermal:
    rate_hz: 30                        # 9 for the export model
    device:
      driver: tamarisk
      port: /dev/serial/by-id/your-tamarisk
      baud: 57600                      # RS-232 from the factory; its USB port is fixed at 921600
      v4l2: /dev/v4l/by-id/your-grabber  # must deliver Y16
      # Or a GigE Vision bridge, which is opened at this address and never searched for:
      # gige:
      #   address: 192.0.2.10
      #   pixel_format: mono14
      #   # Only some bridges need registers. These are the six that tridge/PyTamarisk writes to its bridge.
      #   registers: {0x12500: 640, 0x12510: 480, 0x12540: 0x01100025, 0x12550: 0, 0x11030: 0, 0x13100: 0}
      shutter_interval_s: 300          # a calibration is made between captures this often
      shutter_duration_s: 1            # and frames are ignored for this long

lights:
  face:                                # the raised boards
    device: {driver: phidget, serial_number: 1, channel: 0}   # the number is on the board's label
  eye:                                 # the rings
    device: {driver: phidget, serial_number: 1, channel: 1}

reconnect_s: 10                        # how long an unplugged device may stay away

timing:                                # `eyeshine doctor` measures the first three
  lamp_settle_s: 0.025
  max_skew_s: 0.005
  thermal_delay_s: 0.012
  max_pair_s: 0.07
  max_pulse_s: 0.1                     # a lamp that is on for longer is put out
  max_duty: 0.1
  relay_kind: mechanical               # one flash every 3 s; solid_state allows 30 a second
  # switches_per_min: 20               # if your relays are rated otherwise
