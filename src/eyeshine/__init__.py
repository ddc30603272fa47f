"""A digital twin and test harness for rigs that sense faces in the dark (docs/python.md).

Each name is imported when it is first used, so that the command and the pytest plug-in start quickly.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)  # as __init__.pyi lists them
