"""What the twin and the real rig share: cameras, devices, the flash sequencer and recordings."""

import os

# Unless this is set before it is imported, onnxruntime keeps a device ID and reports to its maker.
# Every part of Eyeshine imports this package first, and worker processes inherit the setting.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
