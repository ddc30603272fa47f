"""`eyeshine detect` and `eyeshine match`: faces in image files. One bad file does not stop the rest."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from eyeshine.hardware.face import FIVE_POINTS
from eyeshine.hardware.recording import check_unused, encode_png
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.errors import InputError
from eyeshine.hardware.support.files import create_private
from eyeshine.pipeline.api import Method
from eyeshine.pipeline.fused.landmarks import Band
from eyeshine.pipeline.recognition.cascades import detect_faces
from eyeshine.pipeline.recognition.matchers import matchers_for, templates_of, views_for
from eyeshine.pipeline.recognition.roster import Roster, threshold
from eyeshine.pipeline.recognition.samples import samples_in_image
from eyeshine.pipeline.results import Detection
from eyeshine.pipeline.single_image import find_faces
from eyeshine.scenarios.commands.support.image_files import check_method, image_paths, read_in_band

MAX_MATCHED_IMAGES = 2_000
_GREEN, _MAGENTA = (90, 220, 60), (255, 80, 255)


def detect_in_files(
    paths: list[Path], band: Band, method: Method, black_hot: bool, out: Path | None
) -> Iterator[dict[str, Any]]:
    check_method(band, method)
    if out:
        check_unused(out)
    for number, path in enumerate(image_paths(paths)):
        try:
            image = read_in_band(path, band, black_hot)
        except InputError as error:
            yield {"image": str(path), "faces": [], "error": str(error)}
            continue
        faces = (
            detect_faces(image) if method == "paper" else [face.detection for face in find_faces(band, image)]
        )
        if out:  # numbered, since two folders may hold the same name
            create_private(out / f"{number:04d}-{path.stem}.png", encode_png(_drawn(image, faces)))
        yield {"image": str(path), "faces": [face.as_json() for face in faces]}


def match_files(given: list[Path], band: Band, method: Method, black_hot: bool) -> dict[str, Any]:
    """Every pair's score, by the largest usable face in each image."""
    check_method(band, method)
    paths, found, errors = image_paths(given), {}, []
    if len(paths) > MAX_MATCHED_IMAGES:
        raise InputError(f"{len(paths):,} images are past the limit of {MAX_MATCHED_IMAGES:,}; use a gallery")
    refusals: list[list[str]] = [[] for _ in paths]
    for index, path in enumerate(paths):
        try:
            samples = samples_in_image(band, read_in_band(path, band, black_hot), views_for(method, band))
        except InputError as error:
            errors.append(str(error))
            continue
        if usable := [sample for sample in samples if sample.views]:
            largest = max(usable, key=lambda each: np.ptp([*each.face.landmarks_px.values()], axis=0).max())
            found[index] = templates_of(largest.views, matchers_for(method))
        else:
            refusals[index] = sorted({name for each in samples for name in each.refusals}) or ["no_face"]
    roster = Roster((str(index), *each) for index, templates in found.items() for each in templates.items())
    scores = np.full((len(paths), len(paths)), np.nan)
    for index, templates in found.items():
        scores[index, list(found)] = roster.scores(templates)
    both_ways = ((scores + scores.T) / 2).round(3).tolist()
    rows = [[None if np.isnan(score) else score for score in row] for row in both_ways]
    return {
        "images": list(map(str, paths)),
        "scores": rows,
        "threshold": round(threshold(1), 3),
        "refusals": refusals,
        "errors": errors,
    }


def _drawn(image: Array, faces: list[Detection]) -> Array:
    low, high = np.percentile(image, [0.5, 99.9])
    grey = (255 * np.clip((image - low) / (high - low + 1e-9), 0, 1)).astype(np.uint8)
    picture = cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR)
    for face in faces:
        cv2.rectangle(picture, np.rint(face.box_px).astype(int).tolist(), _GREEN, 1)
        for name in face.landmarks_px.keys() & FIVE_POINTS:
            centre = np.rint(face.landmarks_px[name]).astype(int).tolist()
            cv2.circle(picture, centre, max(round(face.box_px[2] / 60), 1), _MAGENTA, -1, cv2.LINE_AA)
    return picture
