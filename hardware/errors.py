"""The two kinds of failure that are reported to the user without a traceback."""


class InputError(Exception):
    """A file, option or installation is at fault. The message names the place and the cause."""


class DeviceError(Exception):
    """A device is missing or failing."""


class SpoiltError(DeviceError):
    """This attempt at a capture failed, and another may not."""


def install_hint(extra: str) -> str:
    return f"run pip install '.[{extra}]' in Eyeshine's folder, or add [{extra}] to the wheel's path"


def missing_extra(feature: str, extra: str) -> InputError:
    return InputError(f"{feature} needs the extra '{extra}': {install_hint(extra)}")
