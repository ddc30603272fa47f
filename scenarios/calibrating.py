"""`eyeshine calibrate`: from images, a recording or a back end to a calibration file."""

import itertools
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from hardware.board import Board
from hardware.calibration import CAMERAS, NIR_CAMERAS
from hardware.capture import Capture
from hardware.errors import InputError
from hardware.exchange.conversion import read_converted
from hardware.exchange.writing import Format, format_for, write_cameras
from hardware.files import atomically
from hardware.images import read_grey
from hardware.real.rig import real_devices
from hardware.recording import Recording, RecordingWriter, check_unused
from hardware.sequencer import FlashSequencer
from pipeline.calibration.grid import BoardView, find_board, turned_like
from pipeline.calibration.plots import coverage_png
from pipeline.calibration.solve import Sightings, Solution, solve
from pipeline.wake import shows_warm_or_moving_target
from twin.devices import twin_devices
from twin.mould import mould_worlds
from twin.rig import Rig

MAX_VIEWS = 150
CAPTURES_PER_VIEW = 4  # how many may be spent on each view wanted
VIEW_INTERVAL_S = 3.0  # to move the mould and hold it still
MAX_MOVEMENT_PX, MIN_CHANGE_PX = 0.5, 8.0
GOOD_REACH = 0.75

Say = Callable[[str], None]
Captures = Generator[Capture, None, None]
Summary = dict[str, Any]


def calibrate_camera(images: list[Path], board: Board, out: Path, asked: Format | None, say: Say) -> Summary:
    chosen = format_for(out, asked, 1)
    if len(images) > MAX_VIEWS:
        raise InputError(f"{len(images)} images are past the limit of {MAX_VIEWS}")
    sightings: Sightings = {}
    shapes: dict[str, tuple[int, int]] = {}
    for view, path in enumerate(images):
        image = read_grey(path)
        if image.shape != shapes.setdefault("camera", image.shape):
            raise InputError(f"{path}: is not the size of {images[0]}")
        if seen := find_board(image, board):
            sightings[view, "camera"] = seen
        else:
            say(f"{path}: left out: no whole board found")
    solution = solve(board, sightings, shapes)
    return _saved(solution, out, chosen, [str(path) for path in images], say)["camera"]


def calibrate_rig(
    captures: Captures, views: int | None, board: Board, out: Path, asked: Format | None, say: Say
) -> Summary:
    """Takes captures until it has `views` that differ, or all of them."""
    chosen, sightings, labels = format_for(out, asked, len(CAMERAS)), Sightings(), list[str]()
    shapes: dict[str, tuple[int, int]] = {}
    with closing(captures):
        for number, capture in enumerate(itertools.islice(captures, views and CAPTURES_PER_VIEW * views)):
            found, fault = _boards_in(capture, board, sightings)
            say(
                f"capture {number}: "
                + (f"left out: {fault}" if fault else f"view {len(labels) + 1}, in {', '.join(found)}")
            )
            if not fault:
                sightings |= {(len(labels), name): seen for name, seen in found.items()}
                shapes = {name: capture.frames[_frame_of(name)].pixels.shape for name in CAMERAS}
                labels.append(f"capture {number}")
            if len(labels) == (views or MAX_VIEWS):
                break
    if not labels:
        raise InputError("no capture shows the whole board; check --grid")
    solution = solve(board, sightings, shapes)
    baseline_mm = float(np.linalg.norm(solution.cameras["nir2"].centre_mm))
    return {
        "views_used": len({view for view, _ in solution.points_px}),
        "baseline_mm": baseline_mm,
        "cameras": _saved(solution, out, chosen, labels, say),
    }


def recorded_captures(folder: Path) -> Captures:
    recording = Recording(folder)
    if recording.calibration is None:
        raise InputError(f"{folder}: is from one camera; use `eyeshine calibrate camera` on its images")
    return (capture for _, capture, _ in recording)


def live_captures(backend: str, rig: Rig, board: Board, seed: int, record: Path | None) -> Captures:
    if rig.has_one_camera:
        raise InputError("a rig with one camera needs no calibration")
    if record:
        check_unused(record)
    writer = None
    for capture in _from_the_twin(rig, board, seed) if backend == "twin" else _from_the_rig(rig):
        if record:  # with the calibration that held until now
            writer = RecordingWriter(record, rig.cameras) if writer is None else writer
            writer.add(capture, rig.cameras)
        yield capture


def convert(
    paths: list[Path],
    out: Path,
    asked: Format | None,
    unit: str | None,
    size: str | None,
    max_error_px: float,
) -> Summary:
    sides = size.lower().split("x") if size else None
    if sides and not (len(sides) == 2 and all(side.isdecimal() for side in sides)):
        raise InputError(f"--size {size}: expected WIDTHxHEIGHT such as 640x480")
    cameras = read_converted(paths, unit, (int(sides[0]), int(sides[1])) if sides else None, max_error_px)
    chosen = format_for(out, asked, len(cameras))
    if chosen != "ros" and (adrift := [each.name for each in cameras if not each.is_placed]):
        raise InputError(f"{adrift[0]}: the files do not say where it stands against {cameras[0].name}")
    names = [each.name for each in cameras]
    names = names if len(set(names)) == len(names) else [f"camera{index + 1}" for index in range(len(names))]
    files = write_cameras(out, chosen, {name: each.camera for name, each in zip(names, cameras, strict=True)})
    return {
        "files": list(map(str, files)),
        "cameras": {n: {"lens_error_px": c.error_px} for n, c in zip(names, cameras, strict=True)},
    }


def _from_the_twin(rig: Rig, board: Board, seed: int) -> Iterable[Capture]:
    for world in mould_worlds(board, rig, seed):
        yield FlashSequencer(twin_devices(world), rig.timing, shows_warm_or_moving_target).capture()


def _from_the_rig(rig: Rig) -> Iterable[Capture]:
    with real_devices(rig) as devices:
        sequencer = FlashSequencer(devices, rig.timing, shows_warm_or_moving_target)
        while True:
            yield sequencer.capture()
            devices.clock.sleep(max(VIEW_INTERVAL_S, sequencer.budget.wait_s))


def _frame_of(camera: str) -> str:
    return camera if camera == "thermal" else f"{camera}_eye"  # the rings cast no shadows into the holes


def _boards_in(capture: Capture, board: Board, earlier: Sightings) -> tuple[dict[str, BoardView], str]:
    """The board in each camera that shows it whole, or why this capture is of no use."""

    def look(frame: str) -> BoardView | None:
        return find_board(capture.frames[frame].pixels.astype(np.float32), board)

    def gap_px(first: BoardView, second: BoardView) -> float:
        return float(
            np.linalg.norm(turned_like(first, second, board).centres_px - second.centres_px, axis=1).mean()
        )

    if not capture.flashed:
        return {}, "nothing warm in view"
    found = {name: seen for name in CAMERAS if (seen := look(_frame_of(name)))}
    name = next((name for name in NIR_CAMERAS if name in found), None)
    if name and (before := look(f"{name}_face")) and gap_px(before, found[name]) > MAX_MOVEMENT_PX:
        return {}, "the board was moving"
    if any(
        camera in found and gap_px(seen, found[camera]) < MIN_CHANGE_PX
        for (_, camera), seen in earlier.items()
    ):
        return {}, "the board is where it has been"
    return found, "" if found else "no whole board found"


def _saved(solution: Solution, out: Path, chosen: Format, labels: list[str], say: Say) -> dict[str, Summary]:
    for view, why in {view: why for (view, _), why in solution.rejected.items()}.items():
        say(f"{labels[view]}: left out: {why}")
    summaries = {}
    for name, camera in solution.cameras.items():
        if (reach := solution.reach(name)) < GOOD_REACH:
            say(
                f"{name}: the board covers only {reach:.0%} of the way to the corners; "
                "beyond that the lens is a guess"
            )
        lens = camera.model_dump(include={"fx_px", "fy_px", "cx_px", "cy_px", "k1", "k2", "k3", "p1", "p2"})
        summaries[name] = {
            "views_used": solution.views_used(name),
            "rms_px": solution.rms_px(name),
            "coverage": reach,
            **lens,
        }
    plot = out.with_name(f"{out.stem}-coverage.png")
    files = write_cameras(out, chosen, solution.cameras)
    with atomically(plot) as draft:
        draft.write_bytes(coverage_png(solution))
    say(f"Wrote {', '.join(map(str, files))} and {plot}")
    return summaries
