"""A rendered recording's truth as COCO keypoints, a file for each band."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from eyeshine.hardware.support.files import write_text

_HIDDEN, _VISIBLE = 1, 2
KEYPOINT_SIGMA = 0.025  # COCO's own for an eye; assumed for every point of the face


def write_coco(recording: Path) -> None:
    for band in ("nir", "thermal"):
        images: list[dict[str, Any]] = []
        annotations: list[dict[str, Any]] = []
        names: list[str] = []
        for frame, camera in _frames_in(recording, band):
            truth = json.loads((frame.parent / "truth.json").read_bytes())
            size = [truth["calibration"]["cameras"][camera][key] for key in ("width_px", "height_px")]
            name = frame.relative_to(recording).as_posix()
            images.append({"id": len(images) + 1, "file_name": name, "width": size[0], "height": size[1]})
            for face in truth["faces"]:
                names = list(face["visible"][camera])
                if marked := _annotation(face["frames_px"][frame.stem], face["visible"][camera], size):
                    annotations.append({"id": len(annotations) + 1, "image_id": len(images), **marked})
        category = {"id": 1, "name": "face", "supercategory": "person", "keypoints": names, "skeleton": []}
        category["sigmas"] = [KEYPOINT_SIGMA] * len(names)
        info = {"description": "Rendered by Eyeshine"}
        whole = {"info": info, "images": images, "annotations": annotations}
        if images:
            write_text(recording / f"truth_coco_{band}.json", json.dumps(whole | {"categories": [category]}))


def _frames_in(recording: Path, band: str) -> Iterator[tuple[Path, str]]:
    """Each with its camera's name."""
    for path in sorted(recording.glob("[0-9]*/capture.json")):
        described = json.loads(path.read_bytes())
        for name in sorted(described["times_s"]):
            if (source := described["sources"][name])["band"] == band:
                yield path.with_name(f"{name}.png"), source["camera"]


def _annotation(
    points_px: dict[str, list[float]], visible: dict[str, bool], size: list[int]
) -> dict[str, Any]:
    points = (
        np.nan_to_num(np.array(list(points_px.values()), float), nan=-1) + 0.5
    )  # COCO counts from the image's corner
    inside = ((points >= 0) & (points <= size)).all(1)
    if not any(visible.values()) or not inside.any():
        return {}
    flags = np.where(list(visible.values()), _VISIBLE, _HIDDEN) * inside
    box = np.concatenate([points[inside].min(0), np.ptp(points[inside], axis=0)]).round(2)
    outline = cv2.convexHull(points[inside].astype(np.float32)).reshape(-1, 2).astype(float)
    outline = np.resize(outline, (max(len(outline), 3), 2))  # pycocotools needs three corners
    places = np.where(inside[:, None], points, 0.0).round(2).tolist()
    return {
        "category_id": 1,
        "keypoints": [
            value for (x, y), flag in zip(places, flags.tolist(), strict=True) for value in (x, y, flag)
        ],
        "num_keypoints": int(inside.sum()),
        "bbox": box.tolist(),
        "segmentation": [outline.ravel().round(2).tolist()],
        "area": round(float(box[2] * box[3]), 2),
        "iscrowd": 0,
    }
