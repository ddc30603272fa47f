"""Aravis's own fake camera, given the output lines and deeper formats of a camera on sale, and our pixels."""

import ctypes
import ctypes.util
import time
from ctypes import byref, c_char_p, c_double, c_size_t, c_uint32, c_void_p
from functools import cache

import numpy as np

from eyeshine.hardware.real.aravis import load_aravis

# From arvfakecamera.h, and then ours.
WIDTH, HEIGHT, GAIN, GAIN_AUTO, EXPOSURE_US, ACQUIRING, FORMAT = (
    0x100,
    0x104,
    0x110,
    0x114,
    0x120,
    0x124,
    0x128,
)
ACQUISITION_MODE, TRIGGER_MODE, TRIGGER_SOURCE, TRIGGER = 0x12C, 0x300, 0x304, 0x30C
LINE_MODE, LINE_SOURCE, USER_OUTPUT = 0x8000, 0x8100, 0x8200
EXPOSURE_ACTIVE = 1
_FILL = ctypes.CFUNCTYPE(None, c_void_p, c_void_p, c_uint32, c_uint32, c_uint32)


@cache
def library():
    aravis = ctypes.CDLL(ctypes.util.find_library("aravis-0.8"))
    for name in (
        "fake_camera_new",
        "gv_fake_camera_new_full",
        "gv_fake_camera_get_fake_camera",
        "buffer_get_data",
    ):
        getattr(aravis, f"arv_{name}").restype = c_void_p
    aravis.arv_fake_camera_get_genicam_xml.restype = c_void_p
    return aravis


def _entries(values):
    return "".join(
        f'<EnumEntry Name="{name}"><Value>{value}</Value></EnumEntry>' for name, value in values.items()
    )


def _register(name, address, index=""):
    return (
        f'<IntReg Name="{name}"><Address>{address}</Address>{index}<Length>4</Length><AccessMode>RW</AccessMode>'
        "<pPort>Device</pPort><Sign>Unsigned</Sign><Endianess>BigEndian</Endianess></IntReg>"
    )


def _enumeration(name, values):
    return f'<Enumeration Name="{name}">{_entries(values)}<pValue>{name}Value</pValue></Enumeration>'


@cache
def _own_description():
    camera, size = c_void_p(library().arv_fake_camera_new(b"0")), c_size_t()
    return ctypes.string_at(
        library().arv_fake_camera_get_genicam_xml(camera, byref(size)), size.value
    ).decode()


def description(off_source="Off", trigger_name="Software"):
    """Aravis's fake answers only its software trigger, so a wired input is that one under another name."""
    by_line = '<pIndex Offset="4">LineSelectorValue</pIndex>'
    added = [
        _enumeration("LineSelector", {"Line2": 2, "Line3": 3}),
        '<Integer Name="LineSelectorValue"><Value>2</Value></Integer>',
        _enumeration("LineMode", {"Input": 0, "Output": 1}) + _register("LineModeValue", LINE_MODE, by_line),
        _enumeration("LineSource", {off_source: 0, "ExposureActive": EXPOSURE_ACTIVE}),
        _register("LineSourceValue", LINE_SOURCE, by_line),
        _enumeration("UserOutputSelector", {"UserOutput1": 0}) + _register("UserOutputSelectorValue", 0x8300),
        '<Boolean Name="UserOutputValue"><pValue>UserOutputBit</pValue></Boolean>',
        _register("UserOutputBit", USER_OUTPUT),
    ]
    mono8 = '<EnumEntry Name="Mono8"'
    return (
        _own_description()
        .replace("</RegisterDescription>", "".join(added) + "</RegisterDescription>")
        .replace(mono8, _entries({"Mono10": 0x01100003, "Mono12": 0x01100005}) + mono8)
        .replace('<EnumEntry Name="Software"', f'<EnumEntry Name="{trigger_name}"')
    )


class GigeStandIn:
    def __init__(self, folder, address, polls_hz=200, **options):
        """It looks for a trigger `polls_hz` times a second, and spins for up to a millisecond each time."""
        self.address, self._polls_hz, self._file = address, polls_hz, folder / f"{address}.xml"
        self._file.write_text(description(**options))
        self.scene = lambda exposure_s: np.zeros((self[HEIGHT], self[WIDTH]), np.uint8)
        self.followers = []  # wired to Line3
        self.lose_frames, self.delay_s, self._picture, self._server = 0, 0.0, None, None
        self._fill_pattern = _FILL(self._fill)
        self.plug()

    def plug(self):
        aravis, name = library(), self.address.encode()
        self._server = c_void_p(aravis.arv_gv_fake_camera_new_full(name, name, bytes(self._file)))
        assert aravis.arv_gv_fake_camera_is_running(self._server)
        self._camera = c_void_p(aravis.arv_gv_fake_camera_get_fake_camera(self._server))
        aravis.arv_fake_camera_set_trigger_frequency(self._camera, c_double(self._polls_hz))
        aravis.arv_fake_camera_set_fill_pattern(self._camera, self._fill_pattern, None, None)

    def unplug(self):
        if self._server:
            server, self._server = self._server, None
            library().g_object_unref(server)

    def __getitem__(self, register):
        value = c_uint32()
        if self._server:
            library().arv_fake_camera_read_register(self._camera, register, byref(value))
        return value.value

    def __setitem__(self, register, value):
        library().arv_fake_camera_write_register(self._camera, register, value)

    def strobes(self, line):
        return self[LINE_MODE + 4 * line] == 1 and self[LINE_SOURCE + 4 * line] == EXPOSURE_ACTIVE

    def expose(self):
        """At the trigger itself: Aravis's fake would look at the scene later, when the lamps have changed."""
        self._picture = self.scene(self[EXPOSURE_US] / 1e6)
        for follower in self.followers if self.strobes(3) else ():
            follower.expose()
            follower[TRIGGER] = 1

    def _fill(self, buffer, data, exposure_us, gain, pixel_format):
        picture = self._picture if self[TRIGGER_MODE] else self.scene(exposure_us / 1e6)
        delay_s, self.delay_s = self.delay_s, 0.0
        time.sleep(delay_s)
        size = min(picture.nbytes, self[WIDTH] * self[HEIGHT] * (pixel_format >> 19 & 3))
        ctypes.memmove(library().arv_buffer_get_data(c_void_p(buffer), None), picture.tobytes(), size)


def watch_triggers(monkeypatch, cameras):
    """Lets each of these cameras, by address, see the scene as the driver sends its trigger."""
    aravis = load_aravis()
    send = aravis.arv_camera_software_trigger

    def watched(camera, error):
        address = aravis.arv_camera_get_string(camera, c_char_p(b"DeviceID"), error)
        if not address or error._obj:
            return
        stand_in = cameras[address.decode()]
        stand_in.expose()
        if stand_in.lose_frames:
            stand_in.lose_frames -= 1
        else:
            send(camera, error)

    monkeypatch.setattr(aravis, "arv_camera_software_trigger", watched)
