"""A whole rig of stand-ins, with a version 1 rig file that names the paper's devices."""

import ctypes
import errno
import json
import time
from pathlib import Path

import numpy as np

from eyeshine.hardware.rig.reading import read_rig
from tests.stand_ins.tamarisk import TamariskStandIn
from tests.stand_ins.v4l2 import UvcStandIn, refusal

PHIDGET_PACKAGE = Path(__file__).parent / "phidget"
CHANNELS = {"face": 2, "eye": 5}
KIT, HUB = 123456, 654321
GRADIENT = np.tile(np.linspace(0, 1, 640), (480, 1))
LEVELS = {(): 0, ("face",): 200, ("eye",): 150, ("face", "eye"): 255}
PICTURES = {lit: (level * GRADIENT).astype(np.uint8) for lit, level in LEVELS.items()}


def camera(band, shape, device, **keys):
    return {"band": band, "height_px": shape[0], "width_px": shape[1], "fov_deg": 50, "device": device} | keys


class Bench:
    def __init__(self, folder, library_path, thermal_shape=(48, 64), rate_hz=250):
        self.folder, self.library = folder, ctypes.CDLL(str(library_path))
        self.thermal = TamariskStandIn(folder / "tty", thermal_shape, rate_hz, shutter_s=0.03)
        self.nir_scene = lambda camera, lit: PICTURES[lit]
        self.unlit_exposures, self.exposures = 0, 0
        self._expose = ctypes.CFUNCTYPE(None, ctypes.c_int, ctypes.c_double, ctypes.c_void_p)(self._fill)
        ctypes.c_void_p.in_dll(self.library, "expose").value = ctypes.cast(
            self._expose, ctypes.c_void_p
        ).value
        for name in ("unplugged", "lose", "delay", "shutter_is_stuck"):
            self.flea2(name)[:] = 0, 0
        self.set("link_is_s400", 0)
        self.videos = {str(folder / "video"): self.thermal.video}
        thermal = {"port": str(folder / "tty"), "v4l2": str(folder / "video"), "rate_hz": rate_hz}
        thermal |= {"height_px": thermal_shape[0], "width_px": thermal_shape[1], "shutter_duration_s": 0.06}
        self.settings = {
            "devices": {
                "nir1": {"guid": "0x00B09D0100000001"},
                "nir2": {"guid": "00b09d0100000002"},
                "thermal": thermal,
                "phidget": {
                    "serial_number": KIT,
                    "face_channel": CHANNELS["face"],
                    "eye_channel": CHANNELS["eye"],
                },
                "libdc1394": str(library_path),
                "reconnect_s": 5,
            },
            # Tolerant of a busy test machine, whose pauses look like skew.
            "timing": {
                "relay_kind": "solid_state",
                "switches_per_min": 6000,
                "max_duty": 1,
                "max_skew_s": 0.03,
            }
            | {"lamp_settle_s": 0.002, "exposure_s": 0.001, "thermal_delay_s": 0},
        }

    @property
    def rig(self):
        return read_rig(self.rig_path(), simulated=False)

    def rig_path(self, **more):
        (self.folder / "rig.json").write_text(json.dumps(self.settings | more))
        return self.folder / "rig.json"

    def rig_of(self, **keys):
        """A version 2 file, for any other rig. Its path is `rig_file`."""
        self.rig_file = self.folder / "rig-2.json"
        timing = {"max_skew_s": 0.1, "max_pair_s": 1, "max_pulse_s": 1, "max_duty": 1, "thermal_delay_s": 0}
        keys = {"format_version": 2, "geometry": "measured", "reconnect_s": 20} | keys
        keys["timing"] = timing | keys.get("timing", {})
        self.rig_file.write_text(json.dumps(keys))
        return read_rig(self.rig_file)

    def uvc(self, modes, scene, driver="v4l2", **options):
        """A new camera, and the keys that name it."""
        path = str(self.folder / f"video{len(self.videos)}")
        self.videos[path] = UvcStandIn(modes, scene, **options)
        return self.videos[path], {"driver": driver, "path": path}

    def open_video(self, path):
        if path not in self.videos:
            raise refusal(errno.ENOENT)
        return self.videos[path].open()

    def set(self, name, value):
        ctypes.c_int.in_dll(self.library, name).value = value

    def flea2(self, name):
        return (ctypes.c_int * 2).in_dll(self.library, name)

    def count(self, name):
        return ctypes.c_int.in_dll(self.library, name).value

    @property
    def lit(self):
        return tuple(name for name, channel in CHANNELS.items() if self._is_on(channel))

    def _is_on(self, channel):
        trips = self.folder / f"trips{channel}"  # the time at which its failsafe does
        has_tripped = trips.exists() and float(trips.read_text()) < time.monotonic()
        return (self.folder / f"output{channel}").exists() and not has_tripped

    def goes_dark_within(self, seconds):
        deadline_s = time.monotonic() + seconds
        while self.lit and time.monotonic() < deadline_s:
            time.sleep(0.005)
        return not self.lit

    def switchings(self):
        """(time, channel, state) for every command that the board was given."""
        return np.loadtxt(self.folder / "log", ndmin=2)

    def _fill(self, camera, exposure_s, pixels):
        lit = () if self.unlit_exposures else self.lit
        self.unlit_exposures, self.exposures = max(self.unlit_exposures - 1, 0), self.exposures + 1
        picture = self.nir_scene(camera, lit)
        ctypes.memmove(pixels, picture.ctypes.data, picture.nbytes)
        ctypes.memmove(
            pixels + picture.nbytes - 1, bytes([self.exposures % 256]), 1
        )  # numbers it, in a corner
