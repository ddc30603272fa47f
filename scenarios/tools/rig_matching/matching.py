"""Puts a recording beside renders of its rig, and writes the page that shows both."""

from collections.abc import Mapping
from pathlib import Path

from eyeshine.hardware.capture import FrameSource
from eyeshine.hardware.formats.recording import Recording
from eyeshine.hardware.rig.cameras import MIN_EXPOSURE_S
from eyeshine.hardware.rig.description import Rig
from eyeshine.hardware.support.errors import InputError
from eyeshine.hardware.support.files import atomically, by_product_path
from eyeshine.hardware.support.threads import one_thread
from eyeshine.scenarios.report.html import rendered
from eyeshine.scenarios.report.outputs import check_own
from eyeshine.scenarios.running.workers import with_progress
from eyeshine.scenarios.tools.camera_options import numbers_per_camera
from eyeshine.scenarios.tools.rig_matching.camera_match import CameraMatch
from eyeshine.scenarios.tools.rig_matching.doubles import double_of
from eyeshine.scenarios.tools.rig_matching.findings import HEADINGS, RigLikeness
from eyeshine.scenarios.tools.rig_matching.lamps import LitFrame, light_advice
from eyeshine.scenarios.tools.rig_matching.measures import LIGHT
from eyeshine.scenarios.tools.rig_matching.pairing import designed_rig, lens_remarks, own_rig, paired_frames
from eyeshine.scenarios.tools.rig_matching.pictures import picture_rows
from eyeshine.scenarios.tools.rig_matching.sampling import MAX_TURN_DEG, RecordedFace, recorded_faces
from eyeshine.scenarios.tools.rig_matching.sensors import sensor_advice
from eyeshine.scenarios.tools.rig_matching.table import frame_likeness
from eyeshine.twin.version import TWIN_VERSION

_PAGE_START = rb"<!doctype html>.*<title>Eyeshine: rig match</title>"


@one_thread
def match_rig(
    folder: Path, rig_file: Path | None, exposures: list[str] | None, people: int, out: Path | None
) -> RigLikeness:
    recording, page = Recording(folder, with_assumed_geometry=True), _page_path(folder, out)
    first, calibration = recording.read(min(recording.capture_folders))
    rig = designed_rig(rig_file) if rig_file else own_rig(folder, calibration, first)
    pairs = paired_frames(rig, first, f"{folder} does not fit {rig_file}" if rig_file else str(folder))
    in_rig = {first.sources[frame].camera: rig.schedule.sources[own].camera for frame, own in pairs.items()}
    nir = [name for name, own in in_rig.items() if rig.cameras[own].band == "nir"]
    exposures_s = numbers_per_camera("--exposure-s", exposures, nir, float, (MIN_EXPOSURE_S, 1.0))

    found = recorded_faces(recording, {name: rig.cameras[own] for name, own in in_rig.items()})
    facing = f"face that is turned less than {MAX_TURN_DEG:g}° from the lens"
    if not any(found.values()):
        raise InputError(f"{folder}: no {facing} was found; record somebody who looks toward the cameras")
    remarks = [f"{name} was left out: it shows no {facing}." for name, own in found.items() if not own]
    remarks += lens_remarks(rig, calibration, in_rig) if calibration else []
    if recording.twin_version not in (None, TWIN_VERSION):
        remarks.append(
            f"Twin {recording.twin_version} rendered the recording, so people may look different in it."
        )

    sources = {
        frame: first.sources[frame].model_copy(update={"lights": rig.schedule.sources[own].lights})
        for frame, own in pairs.items()
    }
    matches = [
        _camera_match(rig, in_rig[name], faces, sources, people, exposures_s.get(name), rig_file is not None)
        for name, faces in found.items()
        if faces
    ]
    advised = {match: sensor_advice(match) for match in matches}
    frames, lit = [(match, frame, advised[match][1]) for match in matches for frame in match.sources], []
    for match, frame, camera in (each for each in frames if not each[0].why_no_level(each[1])):
        if gap := match.gaps(camera, frame).get(LIGHT):
            lit.append(LitFrame(frame, match.name, sources[frame].lights, gap))
        else:
            remarks.append(
                f"Skin is burnt out or black in {frame}, or in its renders, so the lamps cannot be judged."
            )
    of_lights, factors = light_advice(rig, lit)
    likeness = RigLikeness(
        recording=str(folder),
        rig=str(rig_file) if rig_file else None,
        twin_version=TWIN_VERSION,
        people=people,
        frames=[
            frame_likeness(match, frame, camera, factors.get(frame, 1.0)) for match, frame, camera in frames
        ],
        advice=[*(each for own, _ in advised.values() for each in own), *of_lights],
        remarks=remarks,
        page=str(page),
    )
    pictures = {
        frame: picture_rows(match, frame, camera, factors.get(frame, 1.0)) for match, frame, camera in frames
    }
    with atomically(page) as draft:
        draft.touch(0o666 if recording.is_rendered else 0o600)  # it shows a real person
        draft.write_text(
            rendered("match.html", likeness=likeness, pictures=pictures, headings=HEADINGS),
            "utf-8",
            "replace",
        )
    return likeness


def _camera_match(
    rig: Rig,
    name: str,
    faces: list[RecordedFace],
    sources: Mapping[str, FrameSource],
    people: int,
    exposure_s: float | None,
    knows_sensor: bool,
) -> CameraMatch:
    """The first face gets two doubles, for the pictures."""
    own = {frame: sources[frame] for frame in faces[0].views}
    lights = {frame: source.lights for frame, source in own.items()}
    doubles = (
        double_of(faces[max(number - 1, 0) % len(faces)], number, rig, name, lights)
        for number in range(people)
    )
    rendered_doubles = list(with_progress(doubles, people, name))
    return CameraMatch(name, rig, own, faces[: people - 1], rendered_doubles, exposure_s, knows_sensor)


def _page_path(folder: Path, out: Path | None) -> Path:
    if out is None:
        return by_product_path(f"{folder.resolve().name}-match.html")
    if out.suffix.lower() != ".html":
        raise InputError(f"--out {out}: must end in .html")
    check_own(out, _PAGE_START, "rig match")
    return out
