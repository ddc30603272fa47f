"""The kinds of failure that are reported to the user without a traceback."""


class InputError(Exception):
    """A file or an option is at fault. The message names the place and the cause."""


class ResourceError(Exception):
    """Something other than a device is missing or failing: a library, a worker, a cluster or a disk."""


class PipelineFailed(Exception):
    """The pipeline under test raised an exception, ended its process or ran out of time."""


class DeviceError(Exception):
    """A device is missing or failing."""


class SpoiltError(DeviceError):
    """This attempt at a capture failed, and another may not."""


def install_hint(extra: str) -> str:
    return f"run pip install '.[{extra}]' in Eyeshine's folder, or add [{extra}] to the wheel's path"


def missing_extra(feature: str, extra: str) -> ResourceError:
    return ResourceError(f"{feature} needs the extra '{extra}': {install_hint(extra)}")
