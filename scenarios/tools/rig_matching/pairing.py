"""The rig that a recording is held against, and which of its frames stands for each recorded one."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.capture import Capture
from eyeshine.hardware.rig.cameras import geometry_keys
from eyeshine.hardware.rig.description import Rig
from eyeshine.hardware.rig.keys import keys_of
from eyeshine.hardware.rig.reading import read_rig
from eyeshine.hardware.support.documents import Document
from eyeshine.hardware.support.errors import InputError

_MAX_FOCAL_GAP = 0.03  # a share, past what two calibrations differ by (assumed)
_WIDE_BEAM_DEG = 60.0


def designed_rig(reference: Path) -> Rig:
    """Without the faults that its file gives the twin."""
    keys = keys_of(read_rig(reference))
    for camera in keys["cameras"].values():
        camera.pop("faults", None)
    return Rig.model_validate(keys)


def own_rig(folder: Path, calibration: Calibration | None, capture: Capture) -> Rig:
    """A recording knows its lenses and where its lamps stood. Its sensors get the defaults."""
    if calibration is None:
        raise InputError(f"{folder}: says nothing of its lens; add --rig FILE")
    cameras, lights, pattern = dict[str, Any](), dict[str, Any](), []
    for source in capture.sources.values():
        camera = cameras.setdefault(source.camera, geometry_keys(calibration[source.camera]))
        if source.band == "thermal":
            camera["radiometric"] = source.radiometry is not None
            continue
        lamps = [(lamp.position_mm, lamp.intensity_w_per_sr) for lamp in source.lamps]
        if not lamps and source.light_offset_mm is not None:
            lamps = [((source.light_offset_mm, 0.0, 0.0), 1.0)]
        own = {
            f"lamp-{len(lights) + number}": {
                **{"at": source.camera, "offset_mm": offset_mm, "led_mw_per_sr": 1000 * intensity_w_per_sr},
                **{"half_angle_deg": _WIDE_BEAM_DEG, "switching": "strobe"},
            }
            for number, (offset_mm, intensity_w_per_sr) in enumerate(lamps)
        }
        lights |= own
        pattern.append({"cameras": source.camera, "lights": list(own)})
    keys = {"cameras": cameras, "lights": lights, "pattern": pattern or None, "working_distance_mm": 10_000}
    try:
        return Document(str(folder), keys).validate(Rig)
    except InputError as error:
        raise InputError(f"{error}; its calibration makes no rig, so add --rig FILE") from error


def paired_frames(rig: Rig, capture: Capture, place: str) -> dict[str, str]:
    """The rig's frame for each recorded one: by name, or else in order. `place` begins any error."""
    recorded = list(dict.fromkeys(source.camera for source in capture.sources.values()))
    pairs = dict[str, str]()
    for name in recorded:
        own = [frame for frame, source in capture.sources.items() if source.camera == name]
        band = capture.sources[own[0]].band
        in_rig = name if name in rig.cameras else None
        if not in_rig and len(rig.names(band)) == 1 == sum(
            _band_of(capture, each) == band for each in recorded
        ):
            (in_rig,) = rig.names(band)
        if not in_rig or rig.cameras[in_rig].band != band:
            known = ", ".join(f"{each} ({camera.band})" for each, camera in rig.cameras.items())
            raise InputError(f"{place}: the rig has no {band} camera called {name}; it has {known}")
        theirs = [frame for frame, source in rig.schedule.sources.items() if source.camera == in_rig]
        if not set(own) <= set(theirs) and len(own) != len(theirs):
            raise InputError(
                f"{place}: {name} has the frames {', '.join(own)},"
                f" but the rig's pattern gives {', '.join(theirs)}"
            )
        pairs |= dict(zip(own, own if set(own) <= set(theirs) else theirs, strict=True))
    for frame, taken in capture.frames.items():
        camera = rig.calibration[rig.schedule.sources[pairs[frame]].camera]
        if taken.pixels.shape != camera.shape:
            sizes = ["x".join(map(str, shape[::-1])) for shape in (taken.pixels.shape, camera.shape)]
            raise InputError(
                f"{place}: {frame} is {sizes[0]}, but the rig's width_px and height_px are {sizes[1]}"
            )
    return pairs


def lens_remarks(rig: Rig, calibration: Calibration, in_rig: Mapping[str, str]) -> list[str]:
    """`in_rig` is the rig's name for each recorded camera."""
    remarks = []
    for name, own in in_rig.items():
        focal_px, stated_px = calibration[name].fx_px, rig.calibration[own].fx_px
        if abs(np.log(focal_px / stated_px)) > _MAX_FOCAL_GAP:
            remarks.append(
                f"The recording's calibration gives {name} a focal length of {focal_px:.0f} px, and the rig"
                f" {stated_px:.0f} px. Distances follow the rig's, so correct that first if it is wrong."
            )
    return remarks


def _band_of(capture: Capture, camera: str) -> str:
    return next(source.band for source in capture.sources.values() if source.camera == camera)
