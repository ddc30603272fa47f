"""The files that a scenario names: meshes, trajectories, a rig and its calibration."""

from pathlib import Path
from typing import Any

from eyeshine.hardware.rig.reading import PRESETS, rig_path
from eyeshine.hardware.support.documents import Document
from eyeshine.twin.room.props import build_props
from eyeshine.twin.scene import Scene


def with_paths(data: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Paths in a scenario are relative to its file."""
    data, rig = dict(data), data.get("rig")
    if isinstance(data["subjects"], list):
        for key in ("mesh", "trajectory"):
            data["subjects"] = [_with_path(subject, key, folder) for subject in data["subjects"]]
    if isinstance(environment := data.get("environment"), dict) and isinstance(
        environment.get("props"), list
    ):
        props = [_with_path(prop, "mesh", folder) for prop in environment["props"]]
        data["environment"] = environment | {"props": props}
    if isinstance(rig, str) and rig_path(Path(rig), folder) not in PRESETS.values():
        data["rig"] = str(folder / rig)
    elif isinstance(rig, dict):
        data["rig"] = _with_path(rig, "calibration", folder)
    return data


def _with_path(data: Any, key: str, folder: Path) -> Any:
    if isinstance(data, dict) and isinstance(data.get(key), str):
        return data | {key: str(folder / data[key])}
    return data


def named_files(data: dict[str, Any]) -> set[Path]:
    meshes = {Path(subject["mesh"]) for subject in data["subjects"] if subject.get("mesh")}
    files, rig, folder = meshes | {mesh.with_suffix(".json") for mesh in meshes}, data.get("rig"), Path()
    files |= {Path(subject["trajectory"]) for subject in data["subjects"] if subject.get("trajectory")}
    if isinstance(rig, str):
        path = rig_path(Path(rig))
        files, rig, folder = files | {path}, Document.read(path).data, path.parent
    calibration = (rig or {}).get("calibration")
    return files | {folder / calibration} if isinstance(calibration, str) else files


def check_meshes(scene: Scene) -> set[Path]:
    """Returns the files of the props, and of the heads' textures."""
    build_props(scene.environment.props, scene.environment.air_c)
    files = {prop.mesh for prop in scene.environment.props}
    for subject in scene.subjects:
        if subject.mesh is not None:
            from eyeshine.twin.people.head.from_file import read_head  # trimesh is slow to import

            files |= read_head(subject.mesh).files
    return files
