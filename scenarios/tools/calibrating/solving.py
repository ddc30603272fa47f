"""From footage of a board to a calibration file."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from eyeshine.hardware.board import BoardKind
from eyeshine.hardware.camera import Band, Camera
from eyeshine.hardware.formats.exchange.writing import CalibrationFormat, Destination
from eyeshine.hardware.lenses import LensKind
from eyeshine.hardware.support.errors import InputError
from eyeshine.hardware.support.files import atomically, unused_name
from eyeshine.pipeline.calibration.finding import BoardFinder
from eyeshine.pipeline.calibration.intrinsics import UnsolvedCamera
from eyeshine.pipeline.calibration.plots import coverage_png
from eyeshine.pipeline.calibration.solve import Solution, solve
from eyeshine.pipeline.calibration.views import BoardView, Sightings
from eyeshine.scenarios.tools import Say
from eyeshine.scenarios.tools.calibrating.views import BoardFootage, FrameSet
from eyeshine.scenarios.tools.camera_options import per_camera

MAX_MOVEMENT_PX, MIN_CHANGE_PX = 0.5, 8.0
GOOD_REACH, GOOD_RMS_PX = 0.75, 1.0
MAX_EXPLAINED = 3  # misses for each camera; finding the cause of one is slow


@dataclass(frozen=True, eq=False)
class BoardSearch:
    image: str
    kind: BoardKind
    view: BoardView | None
    cause: str | None  # why there is no view

    def as_json(self) -> dict[str, Any]:
        if self.view is None:
            return {"image": self.image, "centres_px": None, "cause": self.cause}
        points = {"centres_px": self.view.points_px.round(3).tolist(), "ids": self.view.ids.tolist()}
        return {"image": self.image, "board": self.kind, **points}


@dataclass(frozen=True)
class CameraFit:
    camera: Camera
    views_used: int
    rms_px: float
    coverage: float

    def as_json(self) -> dict[str, Any]:
        lens = {key: getattr(self.camera, key) for key in ("lens", "fx_px", "fy_px", "cx_px", "cy_px")}
        fit = {"views_used": self.views_used, "rms_px": self.rms_px, "coverage": self.coverage}
        return fit | lens | self.camera.distortion


@dataclass(frozen=True)
class RigFit:
    views_used: int
    cameras: dict[str, CameraFit]

    def as_json(self) -> dict[str, Any]:
        places_mm = {name: fit.camera.centre_mm + 0.0 for name, fit in self.cameras.items()}
        distances_mm = np.linalg.norm(list(places_mm.values()), axis=1).tolist()
        return {
            "views_used": self.views_used,
            "baseline_mm": distances_mm[1] if len(distances_mm) > 1 else None,
            "cameras": {
                name: {"band": fit.camera.band, **fit.as_json(), "position_mm": places_mm[name].tolist()}
                for name, fit in self.cameras.items()
            },
        }


def search_for_boards(footage: BoardFootage, finder: BoardFinder) -> Iterator[BoardSearch]:
    with closing(footage.frame_sets):
        for frame_set in footage.frame_sets:
            for image in frame_set.images.values():
                view = finder.find(image)
                cause = None if view else f"no board found: {finder.why_not_found(image)}"
                yield BoardSearch(frame_set.label, finder.board.kind, view, cause)


def calibrate_camera(
    footage: BoardFootage,
    finder: BoardFinder,
    lens: LensKind,
    band: Band | None,
    out: Path,
    file_format: CalibrationFormat | None,
    say: Say,
) -> CameraFit:
    destination = Destination.checked(out, file_format, 1, is_rig=False)
    (fit,) = calibrate(footage, finder, [lens], [band] if band else None, destination, say).cameras.values()
    return fit


def calibrate_rig(
    footage: BoardFootage,
    finder: BoardFinder,
    lenses: list[str] | None,
    bands: list[str] | None,
    out: Path,
    file_format: CalibrationFormat | None,
    say: Say,
) -> RigFit:
    destination = Destination.checked(out, file_format, len(footage.bands), is_rig=True)
    return calibrate(footage, finder, lenses, bands, destination, say)


def calibrate(
    footage: BoardFootage,
    finder: BoardFinder,
    lenses: list[str] | None,
    bands: list[str] | None,
    destination: Destination,
    say: Say,
) -> RigFit:
    """`lenses` and `bands` are as on the command line."""
    lens_of = footage.lenses | per_camera("--lens", lenses, LensKind, footage.bands)
    band_of = footage.bands | per_camera("--band", bands, Band, footage.bands)
    survey = _Survey(finder, footage.is_continuous)
    with closing(footage.frame_sets):
        for frame_set in footage.frame_sets:
            say(f"{frame_set.label}: {survey.add(frame_set)}")
            if len(survey.labels) == footage.views_wanted:
                break
    for name in footage.bands:
        if not survey.has_seen(name):
            cause = f"; in the first, {survey.causes[name][0]}" if name in survey.causes else ""
            raise InputError(f"{name}: no frame shows the board{cause}")
    cameras = {
        name: UnsolvedCamera(survey.shapes[name], lens_of.get(name, "pinhole"), band)
        for name, band in band_of.items()
    }
    sightings = {key: finder.settled(seen) for key, seen in survey.sightings.items()}
    solution = solve(finder.board, sightings, cameras)
    for view, why in solution.rejected.items():
        say(f"{survey.labels[view]}: left out: {why}")
    fits = {name: _fit(solution, name, say) for name in solution.cameras}
    files = [*destination.write(solution.cameras), _plotted(solution, destination.path)]
    say(f"Wrote {', '.join(map(str, files))}")
    return RigFit(len({view for view, _ in solution.points_px}), fits)


@dataclass
class _Survey:
    """The views of the board that have been gathered so far."""

    finder: BoardFinder
    skips_repeats: bool
    sightings: Sightings = field(default_factory=dict)
    labels: list[str] = field(default_factory=list)  # by view
    shapes: dict[str, tuple[int, int]] = field(default_factory=dict)
    causes: dict[str, list[str]] = field(default_factory=dict)  # of each camera's first misses

    def has_seen(self, name: str) -> bool:
        return any(camera == name for _, camera in self.sightings)

    def add(self, frame_set: FrameSet) -> str:
        """Keeps the frames as a view if they are of use, and says what became of them."""
        if not frame_set.images:
            return "left out: nothing warm in view"
        found, causes = {}, []
        for name, image in frame_set.images.items():
            if image.shape != (first := self.shapes.setdefault(name, image.shape)):
                sizes = f"{image.shape[1]}x{image.shape[0]}, but its first is {first[1]}x{first[0]}"
                raise InputError(f"{frame_set.label}: this frame of {name} is {sizes}")
            if seen := self.finder.find(image):
                found[name] = seen
            elif len(own := self.causes.setdefault(name, [])) < MAX_EXPLAINED:
                own.append(self.finder.why_not_found(image))
                causes.append(own[-1])
        if not found:
            return ": ".join(["left out: no board found", *causes[:1]])
        if self._has_moved(frame_set, found):
            return "left out: the board was moving"
        if self.skips_repeats and self._is_repeat(found):
            return "left out: the board is where it has been"
        self.sightings |= {(len(self.labels), name): seen for name, seen in found.items()}
        self.labels.append(frame_set.label)
        return f"view {len(self.labels)}, in {', '.join(found)}"

    def _has_moved(self, frame_set: FrameSet, found: dict[str, BoardView]) -> bool:
        name = next((name for name in found if name in frame_set.earlier), None)
        if name is None or not (before := self.finder.find(frame_set.earlier[name])):
            return False
        return before.distance_px(found[name], self.finder.board) > MAX_MOVEMENT_PX

    def _is_repeat(self, found: dict[str, BoardView]) -> bool:
        return any(
            name in found and seen.distance_px(found[name], self.finder.board) < MIN_CHANGE_PX
            for (_, name), seen in self.sightings.items()
        )


def _fit(solution: Solution, name: str, say: Say) -> CameraFit:
    fit = CameraFit(
        solution.cameras[name], solution.views_used(name), solution.rms_px(name), solution.reach(name)
    )
    if fit.coverage < GOOD_REACH:
        say(
            f"{name}: the board covers only {fit.coverage:.0%} of the way to the corners; "
            "beyond that the lens is a guess"
        )
    if fit.rms_px > GOOD_RMS_PX:
        say(
            f"{name}: a {fit.camera.lens} lens fits only to {fit.rms_px:.1f} px; "
            "is the board flat, and --lens right?"
        )
    return fit


def _plotted(solution: Solution, beside: Path) -> Path:
    plot = unused_name(beside.with_name(f"{beside.stem}-coverage.png"))
    with atomically(plot) as draft:
        draft.write_bytes(coverage_png(solution))
    return plot
