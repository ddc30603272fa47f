"""Strangers accepted when enrolment and attempts come from one poor camera, for each fault and method.

python -m benchmarks.door twin
python -m benchmarks.door nir FOLDER       # a folder of images for each person; also thermal
"""

import argparse
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import cv2
import numpy as np

from benchmarks.poor_cameras import PoorCamera, poor_cameras
from eyeshine.hardware.camera import Band
from eyeshine.hardware.capture import Capture
from eyeshine.hardware.face.landmarks import EYES
from eyeshine.hardware.formats.footage import Footage, image_paths
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.threads import one_thread
from eyeshine.pipeline.recognition.matchers import Templates, templates_of
from eyeshine.pipeline.recognition.roster import Roster, threshold
from eyeshine.pipeline.recognition.samples import FaceSample, SampleReader, samples_in_image
from eyeshine.pipeline.recognition.views import ViewKind
from eyeshine.pipeline.single_image import find_faces
from eyeshine.scenarios.running.recognition import unambiguous_views
from eyeshine.scenarios.running.shots import Shot, shoot

METHODS = {"nir": ["nir"], "thermal": ["thermal"], "both": ["nir", "thermal"], "paper": ["boosted"]}
VIEWS: set[ViewKind] = {"nir", "thermal", "nir_crop"}
WRONG_BAND = "wrong band"

# A person's name, and what the door makes of one of their images through a camera.
Photograph = tuple[str, Callable[[PoorCamera, np.random.Generator], list[FaceSample]]]


@dataclass
class Tally:
    images: int = 0
    usable: int = 0
    impostor_scores: list[float] = field(default_factory=list)
    genuine_scores: list[float] = field(default_factory=list)

    @property
    def false_accepts(self) -> int:
        return sum(score >= threshold(1) for score in self.impostor_scores)

    def add(self, people: Sequence[tuple[str, Templates]]) -> None:
        """Each usable image is tried against every other, and against each stranger's images pooled."""
        usable = [(name, templates) for name, templates in people if templates]
        self.images, self.usable = self.images + len(people), self.usable + len(usable)
        singly = Roster((str(index), *each) for index, (_, own) in enumerate(usable) for each in own.items())
        pooled = Roster((name, *each) for name, own in usable for each in own.items())
        names = [name for name, _ in usable]
        for index, (name, probe) in enumerate(usable):
            for other, score in enumerate(singly.scores(probe)):
                if other != index and np.isfinite(score):
                    (self.genuine_scores if names[other] == name else self.impostor_scores).append(score)
            for person, score in zip(pooled.names, pooled.scores(probe), strict=True):
                if person != name and names.count(person) > 1 and np.isfinite(score):
                    self.impostor_scores.append(score)

    def __str__(self) -> str:
        genuine = (
            f"{np.mean(np.array(self.genuine_scores) >= threshold(1)):.0%}" if self.genuine_scores else "-"
        )
        impostors = f"{self.false_accepts} of {len(self.impostor_scores)}"
        return f"{self.usable / self.images:.0%} | {impostors} | {genuine}"


def tallies(
    photographs: Sequence[Photograph], cameras: Sequence[PoorCamera], methods: Sequence[str]
) -> dict[str, Tally]:
    """By method."""
    found, rng = defaultdict[str, Tally](Tally), np.random.default_rng(0)
    for camera in cameras:
        views = [(name, unambiguous_views(through(camera, rng))) for name, through in photographs]
        for method in methods:
            found[method].add([(name, templates_of(own, METHODS[method])) for name, own in views])
    return found


def of_image(name: str, band: Band, image: Array) -> Iterator[Photograph]:
    for face in find_faces(band, image)[:1]:
        spacing_px = _eye_spacing_px(face.detection.landmarks_px)

        def through(camera: PoorCamera, rng: np.random.Generator, px: float = spacing_px) -> list[FaceSample]:
            other: Band = "thermal" if band == "nir" else "nir"
            poor = camera.image_of(image, px, rng).astype(np.float32)
            return samples_in_image(other if camera.name == WRONG_BAND else band, poor, VIEWS)

        yield name, through


def of_twin(identity: int, seed: int) -> Photograph:
    """Before the three-camera rig, all of whose cameras are poor alike."""
    angles = {"yaw_deg": {"normal": [0, 8]}, "pitch_deg": {"normal": [0, 8]}, "roll_deg": {"normal": [0, 4]}}
    shot = shoot(seed, identity=identity, distance_mm={"uniform": [600, 1000]}, **angles)
    return str(identity), lambda *camera: SampleReader(shot.calibration, VIEWS).samples(_poor(shot, *camera))


def _poor(shot: Shot, camera: PoorCamera, rng: np.random.Generator) -> Capture:
    if not camera.faults:
        return shot.capture
    frames = {}
    for name, frame in shot.capture.frames.items():
        pixels = frame.pixels
        low, step = (
            (pixels.min(), np.ptp(pixels) / 230)
            if name == "thermal"
            else (0, np.iinfo(pixels.dtype).max / 255)
        )
        spacing_px = _eye_spacing_px(shot.truth.landmarks_px[shot.capture.sources[name].camera])
        poor = cv2.resize(camera.image_of((pixels - low) / step, spacing_px, rng), pixels.shape[::-1])
        frames[name] = replace(frame, pixels=(low + step * poor).astype(pixels.dtype))
    return replace(shot.capture, frames=frames)


def _eye_spacing_px(landmarks_px: dict[str, Array]) -> float:
    return float(np.linalg.norm(np.subtract(*(landmarks_px[eye] for eye in EYES))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", choices=("twin", "nir", "thermal"))
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--people", type=int, default=12, help="of the twin")
    parser.add_argument("--each", type=int, default=3, help="images of each person")
    parser.add_argument("--mixtures", type=int, default=20, help="cameras with several faults")
    arguments = parser.parse_args()
    cameras, each = poor_cameras(arguments.mixtures, seed=2), arguments.each
    if arguments.source == "twin":
        methods = list(METHODS)
        photographs = [of_twin(seed // each, seed) for seed in range(arguments.people * each)]
    else:
        methods = ["nir", "paper"] if arguments.source == "nir" else ["thermal"]
        cameras += [replace(camera, name=WRONG_BAND) for camera in (cameras[0], *cameras[-2:])]
        photographs = [
            photograph
            for folder in sorted(arguments.folder.glob("*/"))[1::2]  # the limits were chosen on the others
            for path in image_paths([folder])[:each]
            for photograph in of_image(
                folder.name,
                arguments.source,
                next(Footage.at(path).frames()).grey(arguments.source).astype(np.float32),
            )
        ]
    print("| Fault | Method | Usable | Strangers accepted | Own accepted |\n|---|---|---|---|---|")
    for fault, own in itertools.groupby(cameras, lambda camera: camera.name):
        tried = list(METHODS) if fault == WRONG_BAND else methods
        for method, tally in tallies(photographs, list(own), tried).items():
            print(f"| {fault} | {method} | {tally} |", flush=True)


if __name__ == "__main__":
    with one_thread:
        main()
