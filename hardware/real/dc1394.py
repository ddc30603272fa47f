"""The part of libdc1394 2.2 that the Flea2 driver calls. Tests check every value here against its headers."""

from ctypes import POINTER, Structure, c_char_p, c_float, c_int, c_uint16, c_uint32, c_uint64, c_void_p
from typing import Any

from eyeshine.hardware.real.connection import load_library

# Named as in the headers, less the prefix DC1394_.
OFF, ON = 0, 1
OPERATION_MODE_1394B = 481
ISO_SPEED_400, ISO_SPEED_800 = 2, 3
VIDEO_MODE_640x480_MONO8, VIDEO_MODE_800x600_MONO8, VIDEO_MODE_1024x768_MONO8 = 69, 73, 76
VIDEO_MODE_1280x960_MONO8, VIDEO_MODE_1600x1200_MONO8 = 81, 84
FRAMERATE_7_5, FRAMERATE_15, FRAMERATE_30, FRAMERATE_60 = 34, 35, 36, 37
FEATURE_EXPOSURE, FEATURE_SHARPNESS, FEATURE_GAMMA, FEATURE_SHUTTER, FEATURE_GAIN = 417, 418, 422, 423, 424
FEATURE_MODE_MANUAL = 736
TRIGGER_MODE_0, TRIGGER_SOURCE_SOFTWARE = 384, 580
CAPTURE_POLICY_POLL = 673  # the waiting policy has no timeout and ignores Ctrl-C
CAPTURE_FLAGS_DEFAULT = 4


class CameraId(Structure):
    _fields_ = (("unit", c_uint16), ("guid", c_uint64))


class CameraList(Structure):
    _fields_ = (("num", c_uint32), ("ids", POINTER(CameraId)))


class CameraHandle(Structure):
    _fields_ = (
        ("guid", c_uint64),
        ("unit", c_int),
        ("unit_spec_ID", c_uint32),
        ("unit_sw_version", c_uint32),
        ("unit_sub_sw_version", c_uint32),
        ("command_registers_base", c_uint32),
        ("unit_directory", c_uint32),
        ("unit_dependent_directory", c_uint32),
        ("advanced_features_csr", c_uint64),
        ("PIO_control_csr", c_uint64),
        ("SIO_control_csr", c_uint64),
        ("strobe_control_csr", c_uint64),
        ("format7_csr", c_uint64 * 8),
        ("iidc_version", c_int),
        ("vendor", c_char_p),
        ("model", c_char_p),
        ("vendor_id", c_uint32),
        ("model_id", c_uint32),
        ("bmode_capable", c_int),
    )


class VideoFrame(Structure):
    _fields_ = (
        ("image", c_void_p),
        ("size", c_uint32 * 2),
        ("position", c_uint32 * 2),
        ("color_coding", c_int),
        ("color_filter", c_int),
        ("yuv_byte_order", c_uint32),
        ("data_depth", c_uint32),
        ("stride", c_uint32),
        ("video_mode", c_int),
        ("total_bytes", c_uint64),
        ("image_bytes", c_uint32),
    )


_CAMERA, _FRAME = POINTER(CameraHandle), POINTER(VideoFrame)
_SETTERS = (
    "video_set_operation_mode",
    "video_set_iso_speed",
    "video_set_mode",
    "video_set_framerate",
    "video_set_transmission",
    "external_trigger_set_mode",
    "external_trigger_set_source",
    "external_trigger_set_power",
    "software_trigger_set_power",
)
FUNCTIONS: dict[str, tuple[Any, ...]] = {
    "new": (c_void_p,),
    "free": (None, c_void_p),
    "camera_enumerate": (c_int, c_void_p, POINTER(POINTER(CameraList))),
    "camera_free_list": (None, POINTER(CameraList)),
    "camera_new": (_CAMERA, c_void_p, c_uint64),
    "camera_free": (None, _CAMERA),
    **dict.fromkeys(_SETTERS, (c_int, _CAMERA, c_int)),
    **dict.fromkeys(
        ("feature_set_power", "feature_set_mode", "feature_set_absolute_control"),
        (c_int, _CAMERA, c_int, c_int),
    ),
    "feature_is_present": (c_int, _CAMERA, c_int, POINTER(c_int)),
    "feature_set_absolute_value": (c_int, _CAMERA, c_int, c_float),
    "feature_get_absolute_value": (c_int, _CAMERA, c_int, POINTER(c_float)),
    "software_trigger_get_power": (c_int, _CAMERA, POINTER(c_int)),
    "capture_setup": (c_int, _CAMERA, c_uint32, c_uint32),
    "capture_stop": (c_int, _CAMERA),
    "capture_get_fileno": (c_int, _CAMERA),
    "capture_dequeue": (c_int, _CAMERA, c_int, POINTER(_FRAME)),
    "capture_enqueue": (c_int, _CAMERA, _FRAME),
    # The forms for one register are inline functions, which the library does not export.
    **dict.fromkeys(
        ("get_control_registers", "set_control_registers"),
        (c_int, _CAMERA, c_uint64, POINTER(c_uint32), c_uint32),
    ),
    "read_cycle_timer": (c_int, _CAMERA, POINTER(c_uint32), POINTER(c_uint64)),
    "error_get_string": (c_char_p, c_int),
}


def load(path: str | None = None) -> Any:
    return load_library(
        "dc1394", "libdc1394-25", {f"dc1394_{name}": types for name, types in FUNCTIONS.items()}, path
    )
