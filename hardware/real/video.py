"""The thermal camera's video: from a GigE Vision bridge through Aravis, or from V4L2 through OpenCV."""

import ctypes
import socket
import time
from contextlib import suppress
from ctypes import POINTER, byref, c_char_p, c_int, c_size_t, c_uint32, c_uint64, c_void_p
from typing import Any, Protocol

import cv2
import numpy as np

from eyeshine.hardware.capture import Frame
from eyeshine.hardware.real.connection import load_library, open_v4l2
from eyeshine.hardware.rig.drivers import GigeSettings, TamariskSettings
from eyeshine.hardware.support.errors import DeviceError

GRAB_PATIENCE_S = 0.2
_PIXEL_FORMATS = {"mono14": 0x01100025, "mono16": 0x01100007}
_GVCP_PORT, _BUFFERS, _NO_PACKET_SOCKET = 3956, 8, 1


class Video(Protocol):
    def grab(self) -> Frame | None:
        """The next frame, stamped on the monotonic clock. None if it was damaged or did not come."""

    def close(self) -> None: ...


def open_video(settings: TamariskSettings) -> Video:
    shape = (settings.height_px, settings.width_px)
    if settings.gige:
        return GigeVideo(settings.gige, shape)
    if settings.v4l2:
        return V4l2Video(settings.v4l2, shape)
    raise DeviceError("Tamarisk video: the rig file gives neither its gige nor its v4l2")


class _GError(ctypes.Structure):
    _fields_ = (("domain", c_uint32), ("code", c_int), ("message", c_char_p))


def load_aravis() -> Any:
    """With the GLib functions that it links to. Nothing that searches the network is declared."""
    error = POINTER(POINTER(_GError))
    functions: dict[str, tuple[Any, ...]] = {
        "g_inet_address_new_from_string": (c_void_p, c_char_p),
        "g_object_unref": (None, c_void_p),
        "g_error_free": (None, POINTER(_GError)),
        "arv_gv_device_new": (c_void_p, c_void_p, c_void_p, error),
        "arv_device_write_register": (c_int, c_void_p, c_uint64, c_uint32, error),
        "arv_camera_new_with_device": (c_void_p, c_void_p, error),
        "arv_camera_gv_set_stream_options": (None, c_void_p, c_int),
        "arv_camera_set_region": (None, c_void_p, c_int, c_int, c_int, c_int, error),
        "arv_camera_set_pixel_format": (None, c_void_p, c_uint32, error),
        "arv_camera_get_payload": (c_uint32, c_void_p, error),
        "arv_camera_create_stream": (c_void_p, c_void_p, c_void_p, c_void_p, error),
        "arv_camera_start_acquisition": (None, c_void_p, error),
        "arv_camera_stop_acquisition": (None, c_void_p, error),
        "arv_buffer_new": (c_void_p, c_size_t, c_void_p),
        "arv_buffer_get_status": (c_int, c_void_p),
        "arv_buffer_get_data": (c_void_p, c_void_p, POINTER(c_size_t)),
        "arv_buffer_get_system_timestamp": (c_uint64, c_void_p),
        "arv_stream_push_buffer": (None, c_void_p, c_void_p),
        "arv_stream_timeout_pop_buffer": (c_void_p, c_void_p, c_uint64),
    }
    return load_library("aravis-0.8", "libaravis-0.8-0", functions)


class GigeVideo:
    """Opened by address: opening by name would fall back on a search of the whole network."""

    def __init__(self, settings: GigeSettings, shape: tuple[int, int]) -> None:
        self._name, self._shape = f"Tamarisk video at {settings.address}", shape
        self._objects: list[int] = []
        self._camera = self._stream = None
        try:
            self._aravis = load_aravis()
            self._start(settings)
        except (DeviceError, OSError) as error:
            self.close()
            raise DeviceError(f"{self._name}: {error}") from error

    def grab(self) -> Frame | None:
        aravis, size = self._aravis, c_size_t()
        buffer = aravis.arv_stream_timeout_pop_buffer(self._stream, int(GRAB_PATIENCE_S * 1e6))
        if not buffer:
            return None
        data, length, frame = (
            aravis.arv_buffer_get_data(buffer, byref(size)),
            2 * int(np.prod(self._shape)),
            None,
        )
        if aravis.arv_buffer_get_status(buffer) == 0 and size.value >= length:
            age_s = (time.time_ns() - aravis.arv_buffer_get_system_timestamp(buffer)) / 1e9
            pixels = np.frombuffer(ctypes.string_at(data, length), "<u2").reshape(self._shape)
            frame = Frame(pixels, time.monotonic() - max(age_s, 0.0))
        aravis.arv_stream_push_buffer(self._stream, buffer)
        return frame

    def close(self) -> None:
        if self._stream:
            with suppress(DeviceError):  # it may be unplugged
                self._call("arv_camera_stop_acquisition", self._camera)
        while self._objects:
            self._aravis.g_object_unref(self._objects.pop())
        self._camera = self._stream = None

    def _start(self, settings: GigeSettings) -> None:
        aravis, address = self._aravis, str(settings.address)
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
            probe.connect((address, _GVCP_PORT))  # sends nothing; it asks the kernel for the route
            ends = (probe.getsockname()[0], address)
        addresses = [self._owned(aravis.g_inet_address_new_from_string(end.encode())) for end in ends]
        device = self._owned(self._call("arv_gv_device_new", *addresses))
        self._camera = self._owned(self._call("arv_camera_new_with_device", device))
        for register, value in settings.registers.items():
            self._call("arv_device_write_register", device, register, value)
        self._call("arv_camera_set_region", self._camera, 0, 0, *self._shape[::-1])
        self._call("arv_camera_set_pixel_format", self._camera, _PIXEL_FORMATS[settings.pixel_format])
        payload = self._call("arv_camera_get_payload", self._camera)
        if payload < 2 * np.prod(self._shape):
            raise DeviceError(f"sends {payload} bytes a frame, too few for {settings.pixel_format}")
        aravis.arv_camera_gv_set_stream_options(self._camera, _NO_PACKET_SOCKET)
        self._stream = self._owned(self._call("arv_camera_create_stream", self._camera, None, None))
        for _ in range(_BUFFERS):
            aravis.arv_stream_push_buffer(self._stream, aravis.arv_buffer_new(payload, None))
        self._call("arv_camera_start_acquisition", self._camera)

    def _owned(self, pointer: Any) -> Any:
        if not pointer:
            raise DeviceError("Aravis returned nothing")
        self._objects.append(pointer)
        return pointer

    def _call(self, function: str, *arguments: Any) -> Any:
        error = POINTER(_GError)()
        result = getattr(self._aravis, function)(*arguments, byref(error))
        if error:
            message = error[0].message.decode(errors="replace")
            self._aravis.g_error_free(error)
            raise DeviceError(f"{message}; check its address, cable and power")
        return result


class V4l2Video:
    def __init__(self, path: str, shape: tuple[int, int]) -> None:
        self._name, self._shape = f"Tamarisk video at {path}", shape
        self._capture = open_v4l2(self._name, path)
        self._capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"Y16 "))
        self._capture.set(cv2.CAP_PROP_FRAME_WIDTH, shape[1])
        self._capture.set(cv2.CAP_PROP_FRAME_HEIGHT, shape[0])
        self._capture.set(cv2.CAP_PROP_CONVERT_RGB, 0)

    def grab(self) -> Frame | None:
        is_read, image = self._capture.read()
        if not is_read:
            raise DeviceError(f"{self._name}: stopped")
        is_raw = image.dtype == np.uint8 and image.ndim == 2 and len(image) == 1
        if image.nbytes != 2 * np.prod(self._shape) or not (is_raw or image.dtype == np.uint16):
            wanted = f"Y16 at {self._shape[1]}x{self._shape[0]}"
            raise DeviceError(
                f"{self._name}: gives {image.dtype} frames of shape {image.shape}, not {wanted}"
            )
        return Frame(image.view("<u2").reshape(self._shape), time.monotonic())

    def close(self) -> None:
        self._capture.release()
