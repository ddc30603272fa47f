"""From a rig file, a preset's name or a scenario's inline keys to a Rig."""

import difflib
from functools import cache
from pathlib import Path
from typing import Any

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.rig.cameras import RigCamera, geometry_keys
from eyeshine.hardware.rig.description import Rig
from eyeshine.hardware.rig.version1 import RigVersion1
from eyeshine.hardware.support.documents import Document, Key, unknown_key
from eyeshine.hardware.support.errors import InputError

PRESETS = {path.stem: path for path in sorted((Path(__file__).parent / "presets").glob("*.yaml"))}
DEFAULT_PRESET = "paper"
_VERSION_2_KEYS = {"preset", *Rig.model_fields} - {*RigVersion1.model_fields}


def read_rig(reference: Rig | Path | str | None = None, *, simulated: bool = True) -> Rig:
    """A file or the name of a preset. With neither, the rig of Zhou et al."""
    if isinstance(reference, Rig):
        return reference
    path = rig_path(Path(reference or DEFAULT_PRESET)) if reference else PRESETS[DEFAULT_PRESET]
    if not path.exists():
        raise InputError(f"{reference}: no such file or preset; the presets are {', '.join(PRESETS)}")
    document = _preset(path) if path in PRESETS.values() else Document.read(path)
    return rig_from(document, document.data, (), path.parent, simulated=simulated)


def rig_path(path: Path, folder: Path = Path()) -> Path:
    """A file of a preset's name wins over the preset."""
    return folder / path if (folder / path).is_file() else PRESETS.get(str(path).lower(), folder / path)


def rig_from(
    document: Document, data: Any, at: Key = (), folder: Path = Path(), *, simulated: bool = True
) -> Rig:
    """`data` stands at the key `at` of the document. A calibration's path is relative to `folder`."""
    if not isinstance(data, dict):
        raise document.error(at, f"expected a rig: keys such as cameras and lights, got {data!r:.60}")
    data = dict(data)
    if isinstance(data.get("calibration"), str):
        data["calibration"] = Calibration.read(folder / data["calibration"])
    elif isinstance(data.get("calibration"), dict):
        data["calibration"] = Calibration.from_document(document, data["calibration"], [*at, "calibration"])
    if is_version_1(data):
        paper = _preset(PRESETS[DEFAULT_PRESET]).data
        data = document.validate(RigVersion1, data, at).migrated(paper, simulated)
        return document.validate(Rig, data, at)
    calibration, preset = data.pop("calibration", None), data.pop("preset", None)
    if preset is not None or ("cameras" not in data and calibration is None):
        name = str(preset or DEFAULT_PRESET).strip().lower()
        if name not in PRESETS:
            raise document.error([*at, "preset"], unknown_key(name, list(PRESETS)).replace("key", "preset"))
        _check_changed_names(document, _preset(PRESETS[name]).data, data, at)
        data = _merged(_preset(PRESETS[name]).data, data)
    if calibration is not None:
        if not isinstance(calibration, Calibration):
            raise document.error(
                [*at, "calibration"], f"expected the path of a file, got {calibration!r:.60}"
            )
        data = _calibrated(document, data, calibration, at)
    return document.validate(Rig, data, at)


def is_version_1(data: dict[str, Any]) -> bool:
    """A scenario's inline rig needs no version, so its keys must tell."""
    if "format_version" in data:
        return str(data["format_version"]) == "1"
    error, calibration = data.get("calibration_error"), data.get("calibration")
    has_size = isinstance(error, dict) and "size" in error
    has_other_cameras = isinstance(calibration, Calibration) and not RigVersion1.can_take(calibration)
    known = [*_VERSION_2_KEYS, *RigVersion1.model_fields]
    meant = {near for key in data for near in difflib.get_close_matches(str(key), known, n=1)}
    return not (meant & _VERSION_2_KEYS or has_size or has_other_cameras)


@cache
def _preset(path: Path) -> Document:
    return Document.read(path)


def _check_changed_names(
    document: Document, preset: dict[str, Any], changes: dict[str, Any], at: Key
) -> None:
    """A name that the preset lacks is misspelt, unless its keys describe a new camera or light."""
    for kind, own_keys in (("camera", {"band"}), ("light", {"at", "position_mm"})):
        known, given = list(preset.get(f"{kind}s", {})), changes.get(f"{kind}s")
        for name, keys in given.items() if known and isinstance(given, dict) else ():
            if name not in known and not (isinstance(keys, dict) and keys.keys() & own_keys):
                hint = unknown_key(str(name), known).removeprefix("unknown key; ")
                cause = (
                    f"is not in the preset, and a new {kind} needs {' or '.join(sorted(own_keys))}; {hint}"
                )
                raise document.error([*at, f"{kind}s", name], cause)


# Keys that stand in for one another: giving one drops the preset's other.
_RIVALS = {
    "focal_px": ("fov_deg",),
    "fov_deg": ("focal_px",),
    "position_mm": ("at", "offset_mm"),
    "at": ("position_mm",),
    "width_px": ("cx_px",),
    "height_px": ("cy_px",),
}


def _merged(base: Any, changes: Any) -> Any:
    """Mappings are merged key by key, and null takes a key away."""
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    if changes.get("driver", base.get("driver")) != base.get("driver"):
        return changes
    dropped = {rival for key in changes for rival in _RIVALS.get(key, ())}
    if changes.get("shutter") == "global":
        dropped.add("readout_s")
    if changes.get("switching") == "steady":
        dropped.add("device")
    merged = {key: value for key, value in base.items() if key not in dropped}
    merged |= {key: _merged(base.get(key), value) for key, value in changes.items()}
    return {key: value for key, value in merged.items() if value is not None}


def _calibrated(
    document: Document, data: dict[str, Any], calibration: Calibration, at: Key
) -> dict[str, Any]:
    """The calibration's cameras as one rigid group, placed by the first of them that the rig file places."""
    cameras = data.get("cameras") or {}
    if not isinstance(cameras, dict) or not all(isinstance(each, dict) for each in cameras.values()):
        return data
    cameras, file_from_rig, reach_mm = dict(cameras), Transform(), 1000.0
    placing = ("position_mm", "aim_at_mm", "roll_deg")
    placed = (name for name in calibration.cameras if cameras.get(name, {}).keys() & placing)
    if anchor := next(placed, None):
        place = {key: cameras[anchor][key] for key in placing if key in cameras[anchor]}
        lens = {"band": "nir", "width_px": 64, "height_px": 64, "focal_px": 64}
        nominal = document.validate(RigCamera, lens | place, [*at, "cameras", anchor])
        file_from_rig = calibration[anchor].camera_from_rig.inverse() @ nominal.geometry.camera_from_rig
        if nominal.aim_at_mm:
            reach_mm = (
                sum((a - b) ** 2 for a, b in zip(nominal.aim_at_mm, nominal.position_mm, strict=True)) ** 0.5
            )
    for name, camera in calibration.cameras.items():
        keys = geometry_keys(camera.mounted(camera.camera_from_rig @ file_from_rig), reach_mm)
        given = cameras.get(name, {})
        if name not in cameras and "cameras" in data:
            cause = f"has a camera {name}, which is not among the rig's: {', '.join(map(str, cameras))}"
            raise document.error([*at, "calibration"], cause)
        for key in ("band", "width_px", "height_px"):
            if key in given and str(given[key]).lower() != str(keys[key]):
                raise document.error([*at, "cameras", name, key], f"is {keys[key]} in the calibration")
        cameras[name] = given | keys
    if calibration.zones and not anchor:  # boxes cannot be turned into another frame
        data = {"zones": calibration.zones} | data
    is_whole = cameras.keys() == calibration.cameras.keys()
    return data | {"cameras": cameras} | ({"geometry": "measured"} if is_whole else {})
