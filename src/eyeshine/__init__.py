"""A digital twin and test harness for rigs that sense faces in the dark.

The names here are all that a pipeline or a test needs. Each is imported when it is first used, so that the
command and the pytest plug-in start quickly.
"""

import os

import lazy_loader

# Unless this is set before it is imported, onnxruntime keeps a device ID and reports to its maker.
# Worker processes inherit the setting.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"


__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)  # as __init__.pyi lists them
