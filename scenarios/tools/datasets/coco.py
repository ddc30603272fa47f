"""A rendered recording's truth as COCO keypoints and masks, a file for each band."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from eyeshine.hardware.face.landmarks import EYES
from eyeshine.hardware.face.orders import IBUG_68, LID_CONTOURS
from eyeshine.hardware.geometry import box_round
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.files import write_text

MASKS_FILE = "truth_masks.json"
_HIDDEN, _VISIBLE = 1, 2
KEYPOINT_SIGMA = 0.025  # COCO's own for an eye; assumed for every point of the face


def face_masks(layers: dict[str, Array], people: int) -> list[dict[str, Any]]:
    """One frame's, for each person, in COCO's run-length encoding."""
    masks = []
    for person in range(people):
        mask = layers["face"] & (layers["person"] == person)
        changes = np.flatnonzero(np.diff(mask.T.ravel(), prepend=False))
        masks.append({"size": mask.shape, "counts": np.diff([0, *changes, mask.size]).tolist()})
    return masks


def write_coco(recording: Path) -> None:
    for band in ("nir", "thermal"):
        images: list[dict[str, Any]] = []
        annotations: list[dict[str, Any]] = []
        names: list[str] = []
        for folder, cameras in _captures_in(recording, band):
            truth, masks = (json.loads((folder / name).read_bytes()) for name in ("truth.json", MASKS_FILE))
            for frame, camera in cameras.items():
                size = {
                    side: truth["calibration"]["cameras"][camera][f"{side}_px"]
                    for side in ("width", "height")
                }
                images.append({"id": len(images) + 1, "file_name": f"{folder.name}/{frame}.png", **size})
                for face, mask in zip(truth["faces"], masks[frame], strict=True):
                    names = list(face["visible"][camera])
                    if marked := _annotation(face, camera, frame, mask):
                        annotations.append({"id": len(annotations) + 1, "image_id": len(images), **marked})
        category = {"id": 1, "name": "face", "supercategory": "person", "keypoints": names, "skeleton": []}
        category |= {"sigmas": [KEYPOINT_SIGMA] * len(names), "face_kpts": IBUG_68, "lid_kpts": LID_CONTOURS}
        info = {"description": "Rendered by Eyeshine"}
        whole = {"info": info, "images": images, "annotations": annotations}
        if images:
            write_text(recording / f"truth_coco_{band}.json", json.dumps(whole | {"categories": [category]}))


def _captures_in(recording: Path, band: str) -> Iterator[tuple[Path, dict[str, str]]]:
    """Each folder that has frames of the band, with their cameras."""
    for path in sorted(recording.glob("[0-9]*/capture.json")):
        described = json.loads(path.read_bytes())
        sources = {name: described["sources"][name] for name in sorted(described["times_s"])}
        if cameras := {name: each["camera"] for name, each in sources.items() if each["band"] == band}:
            yield path.parent, cameras


def _annotation(face: dict[str, Any], camera: str, frame: str, mask: dict[str, Any]) -> dict[str, Any]:
    size = mask["size"][::-1]
    own = _keypoints([*face["frames_px"][frame].values()], [*face["visible"][camera].values()], size)
    if not any(face["visible"][camera].values()) or not own[:, 2].any():
        return {}
    corners = np.vstack([own[own[:, 2] > 0, :2], _corners_of(mask)])
    box = box_round(corners).round(2).tolist()

    def of_contour(contour: dict[str, Any]) -> list[float]:
        return _flat(_keypoints(contour["frames_px"][frame], contour["visible"][camera], size))

    glints_px = face["glints_px"].get(frame, {})
    return {
        "category_id": 1,
        "keypoints": _flat(own),
        "num_keypoints": int((own[:, 2] > 0).sum()),
        "bbox": box,
        "segmentation": mask,
        "area": sum(mask["counts"][1::2]),
        "iscrowd": 0,
        # These three are named as in COCO-WholeBody.
        "face_kpts": of_contour(face["ibug68"]),
        "face_box": box,
        "face_valid": True,
        "lid_kpts": {eye: of_contour(face["lids"][eye]) for eye in EYES},
        "glints": {eye: _from_the_corner(glints_px.get(eye, [])).tolist() for eye in EYES},
    }


def _from_the_corner(points_px: list[list[float]]) -> Array:
    """As COCO counts. A point behind the camera is put outside the image."""
    return (np.nan_to_num(np.array(points_px, float).reshape(-1, 2), nan=-1) + 0.5).round(2)


def _keypoints(points_px: list[list[float]], visible: list[bool], size: list[int]) -> Array:
    """Rows of x, y and COCO's flag, which are all zero outside the image."""
    points = _from_the_corner(points_px)
    is_inside = ((points >= 0) & (points <= size)).all(1, keepdims=True)
    return np.where(is_inside, np.column_stack([points, np.where(visible, _VISIBLE, _HIDDEN)]), 0.0)


def _flat(keypoints: Array) -> list[float]:
    return [value for x, y, flag in keypoints.tolist() for value in (x, y, int(flag))]


def _corners_of(mask: dict[str, Any]) -> Array:
    """Those of the first and the last pixel of each run."""
    counts, height = mask["counts"], mask["size"][0]
    ends = np.cumsum(counts)[: len(counts) // 2 * 2].reshape(-1, 2) - (0, 1)
    pixels = np.column_stack(np.divmod(ends.ravel(), height))
    return np.vstack([pixels, pixels + 1])
