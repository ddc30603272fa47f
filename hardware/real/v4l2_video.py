"""Grey frames from a V4L2 device, in a mode that is set and read back, with the kernel's times."""

import ctypes
import errno
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import cv2
import numpy as np

from eyeshine.hardware.capture import Frame
from eyeshine.hardware.real import v4l2
from eyeshine.hardware.real.video import GRAB_PATIENCE_S
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.errors import DeviceError

BUFFERS = 4
RATE_TOLERANCE = 0.1  # a 9 Hz camera runs at 8.6
GREY_8_BIT = ("GREY", "YUYV", "UYVY", "NV12", "YU12", "MJPG")  # the best first
_ONE_BYTE = ("GREY", "NV12", "YU12")  # the last two start with a whole plane of luma
_CAPTURE = {"type": v4l2.BUF_TYPE_VIDEO_CAPTURE, "memory": v4l2.MEMORY_MMAP}
_REMEDIES = {
    errno.ENOENT: "check the cable and ls /dev/v4l/by-id",
    errno.ENODEV: "check the cable",
    errno.EACCES: "check that you are in the group video",
    errno.EBUSY: "another program is using it",
    errno.ENOSPC: "its USB controller has no bandwidth left; use another, or a lower rate",
    errno.ENOTTY: "it is not a V4L2 camera",
    errno.EINVAL: "is it the camera's first node, the one that ends in index0?",
}


@dataclass(frozen=True)
class Mode:
    fourcc: str
    shape: tuple[int, int]

    def __str__(self) -> str:
        return f"{self.fourcc.strip()} at {self.shape[1]}x{self.shape[0]}"


class V4l2Video:
    def __init__(
        self,
        name: str,
        path: str,
        modes: Sequence[Mode],
        rate_hz: float | None = None,
        *,
        nearest: bool = False,
        as_words: bool = False,
    ) -> None:
        """Takes the first of the modes that gives the rate. With `as_words`, YUYV is read as 16-bit data."""
        self._name, self._as_words = name, as_words
        with self._explained():
            self._node = v4l2.Node(path)
            try:
                self.mode, self._stride = self._choose(modes, rate_hz, nearest)
                self._start()
            except BaseException:
                self._node.close()
                raise

    def grab(self) -> Frame | None:
        with self._explained():
            buffer = v4l2.Buffer(**_CAPTURE)
            if not self._node.wait(GRAB_PATIENCE_S):
                return None
            try:
                self._node.ioctl(v4l2.VIDIOC_DQBUF, buffer)
            except BlockingIOError:
                return None
            content, flags = bytes(self._buffers[buffer.index][: buffer.bytesused]), buffer.flags
            is_monotonic = flags & v4l2.BUF_FLAG_TIMESTAMP_MASK == v4l2.BUF_FLAG_TIMESTAMP_MONOTONIC
            time_s = buffer.timestamp[0] + buffer.timestamp[1] / 1e6 if is_monotonic else time.monotonic()
            self._node.ioctl(v4l2.VIDIOC_QBUF, buffer)
        pixels = None if flags & v4l2.BUF_FLAG_ERROR else self._decoded(content)
        return None if pixels is None else Frame(pixels, time_s)

    def control_range(self, control: int) -> tuple[int, int] | None:
        """None if the camera lacks that control."""
        query = v4l2.QueryControl(id=control)
        with suppress(OSError):
            self._node.ioctl(v4l2.VIDIOC_QUERYCTRL, query)
            return query.minimum, query.maximum
        return None

    def control(self, control: int) -> int:
        held = v4l2.ControlValue(id=control)
        with self._explained():
            self._node.ioctl(v4l2.VIDIOC_G_CTRL, held)
        return int(held.value)

    def set_control(self, control: int, value: int) -> None:
        with self._explained():
            self._node.ioctl(v4l2.VIDIOC_S_CTRL, v4l2.ControlValue(id=control, value=value))

    def close(self) -> None:
        self._node.close()

    def _choose(self, modes: Sequence[Mode], rate_hz: float | None, nearest: bool) -> tuple[Mode, int]:
        """A device never refuses a mode: it answers with the nearest that it has."""
        offers = {}
        for wanted in modes:
            asked = v4l2.StreamFormat(type=v4l2.BUF_TYPE_VIDEO_CAPTURE)
            pix = asked.fmt.pix
            pix.height, pix.width = wanted.shape
            pix.pixelformat = int.from_bytes(wanted.fourcc.encode(), "little")
            self._node.ioctl(v4l2.VIDIOC_S_FMT, asked)
            given = Mode(pix.pixelformat.to_bytes(4, "little").decode("latin-1"), (pix.height, pix.width))
            given_hz = self._set_rate(rate_hz) if rate_hz else None
            keeps_rate = not (rate_hz and given_hz) or abs(given_hz / rate_hz - 1) < RATE_TOLERANCE
            if (given == wanted and keeps_rate) or (nearest and given.fourcc == wanted.fourcc):
                return given, pix.bytesperline
            offers[given] = f"{given} and {given_hz:.3g} Hz" if given_hz else str(given)
        rate = f" and {rate_hz:g} Hz" if rate_hz else ""
        raise DeviceError(
            f"{self._name}: has no mode like {modes[0]}{rate}, and offers {' or '.join(offers.values())}; "
            "set the camera's width_px, height_px, rate_hz and bits to match"
        )

    def _set_rate(self, rate_hz: float) -> float | None:
        """The rate that it then has, if it tells."""
        period = v4l2.StreamParameters(
            type=v4l2.BUF_TYPE_VIDEO_CAPTURE, numerator=1000, denominator=round(1000 * rate_hz)
        )
        with suppress(OSError, ZeroDivisionError):
            self._node.ioctl(v4l2.VIDIOC_S_PARM, period)
            return float(period.denominator / period.numerator)
        return None

    def _start(self) -> None:
        request = v4l2.RequestBuffers(count=BUFFERS, **_CAPTURE)
        self._node.ioctl(v4l2.VIDIOC_REQBUFS, request)
        self._buffers = []
        for index in range(request.count):
            buffer = v4l2.Buffer(index=index, **_CAPTURE)
            self._node.ioctl(v4l2.VIDIOC_QUERYBUF, buffer)
            self._buffers.append(self._node.map(buffer.m.offset, buffer.length))
            self._node.ioctl(v4l2.VIDIOC_QBUF, buffer)
        self._node.ioctl(v4l2.VIDIOC_STREAMON, ctypes.c_int32(v4l2.BUF_TYPE_VIDEO_CAPTURE))

    def _decoded(self, content: bytes) -> Array | None:
        """None if it is cut short."""
        fourcc, (height, width), data = self.mode.fourcc, self.mode.shape, np.frombuffer(content, np.uint8)
        if fourcc == "MJPG":
            picture = cv2.imdecode(data, cv2.IMREAD_GRAYSCALE) if content else None
            return picture if picture is not None and picture.shape == self.mode.shape else None
        row_bytes = width if fourcc in _ONE_BYTE else 2 * width
        stride = max(self._stride, row_bytes)
        if len(data) < height * stride:
            return None
        rows = data[: height * stride].reshape(height, stride)[:, :row_bytes]
        if fourcc in ("YUYV", "UYVY") and not self._as_words:
            return rows[:, fourcc.index("Y") :: 2].copy()
        return rows.copy().view(np.uint8 if fourcc in _ONE_BYTE else "<u2")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            remedy = _REMEDIES.get(error.errno or 0, "check the cable")
            raise DeviceError(f"{self._name}: {error.strerror}; {remedy}") from error
