"""Draws a rig, and says what it makes of a face at the working distance."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from eyeshine.hardware.capturing.auto_exposure import BURNT_OUT
from eyeshine.hardware.rig.description import Rig
from eyeshine.hardware.rig.irradiance import (
    LIMIT_W_PER_M2,
    NEAR_MM,
    Irradiance,
    irradiance_at,
    worst_irradiance,
)
from eyeshine.hardware.rig.keys import tidied
from eyeshine.hardware.rig.reading import read_rig
from eyeshine.hardware.support.errors import InputError
from eyeshine.hardware.support.files import atomically, by_product_path
from eyeshine.hardware.support.words import table_lines
from eyeshine.scenarios.report.outputs import check_own
from eyeshine.scenarios.tools.rig_design.coverage import face_place_mm, shared_size_mm
from eyeshine.scenarios.tools.rig_design.drawing import SIGNATURE, rig_picture
from eyeshine.scenarios.tools.rig_design.signal import CameraFigures, examine_camera, eye_mm, reference_world
from eyeshine.twin.truth.exposure import NEARLY_BLACK

MIN_DISTANCE_MM, MAX_DISTANCE_MM = 250.0, 10_000.0  # as for a scenario's subjects
MIN_CLEARANCE_MM = 100.0  # from a lens to the face's plane
MAX_SIDEWAYS_MM = 10_000.0
SMALL_FACE_PX = {"nir": 60, "thermal": 24}  # assumed
_KINDS = ("png", "svg")


@dataclass(frozen=True)
class RigFigures:
    """The fields are the keys of its JSON."""

    rig: str
    distance_mm: float
    face_position_mm: list[float]
    shared_size_mm: tuple[float, float] | None
    cameras: list[CameraFigures]
    irradiance: Irradiance | None  # at that face's eyes
    irradiance_near: Irradiance | None  # at the worst place that an eye can reach
    picture: str

    @property
    def warnings(self) -> list[str]:
        found = [] if self.shared_size_mm else ["the cameras share no view at this distance"]
        found += [warning for camera in self.cameras for warning in _warnings_of(camera)]
        for place, own in self._places:
            if own.mean_w_per_m2 > LIMIT_W_PER_M2:
                found.append(f"{place}, the mean irradiance is over the limit")
            elif own.stuck_on_w_per_m2 > LIMIT_W_PER_M2:
                found.append(f"{place}, the irradiance would be over the limit if the lamps stuck on")
        return found

    def as_json(self) -> dict[str, Any]:
        limits = {"near_mm": NEAR_MM, "irradiance_limit_w_per_m2": LIMIT_W_PER_M2}
        return tidied(asdict(self)) | limits | {"warnings": self.warnings}

    def as_text(self) -> str:
        place = ", ".join(str(round(each)) for each in self.face_position_mm)
        lines = [f"{self.rig}, with a face at {place} mm in a dark room"]
        if self.shared_size_mm:
            wide, high = self.shared_size_mm
            lines.append(f"What every camera sees there is {wide:.0f} mm wide and {high:.0f} mm high.")
        rows = [("frame", "band", "field", "face", "exposure", "SNR", "saturation", "at the eye")]
        lines += ["", *table_lines(rows + [row for camera in self.cameras for row in _rows_of(camera)]), ""]
        if self._places:
            figures = [
                (place, *(f"{each:.3g}" for each in vars(own).values())) for place, own in self._places
            ]
            lines += table_lines([("irradiance, W/m²", "peak", "mean", "stuck on"), *figures])
            lines += [
                f"The limit for long viewing is {LIMIT_W_PER_M2:g} W/m² (IEC 62471, as commonly applied)."
                " These are estimates, not a certification.",
                "",
            ]
        return "\n".join(
            [*lines, *(f"warning: {each}" for each in self.warnings), f"Picture: {self.picture}"]
        )

    @property
    def _places(self) -> list[tuple[str, Irradiance]]:
        places = {"at the face": self.irradiance, "at the worst place": self.irradiance_near}
        return [(place, own) for place, own in places.items() if own]


def show(reference: Path, distance_mm: float | None, out: Path | None) -> RigFigures:
    rig = read_rig(reference)
    distance_mm = _checked_distance_mm(rig, distance_mm)
    path = _picture_path(reference, out)
    place_mm = face_place_mm(rig, distance_mm).clip(-MAX_SIDEWAYS_MM, MAX_SIDEWAYS_MM)
    place_mm[2] = distance_mm
    world = reference_world(rig, place_mm)
    examined = [examine_camera(world, name) for name in rig.cameras]
    frames = {name: frame for _, own in examined for name, frame in own.items()}
    content = rig_picture(reference.name, rig, place_mm, frames, path.suffix.lower()[1:])
    with atomically(path) as draft:
        draft.write_bytes(content)
    return RigFigures(
        rig=str(reference),
        distance_mm=distance_mm,
        face_position_mm=place_mm.tolist(),
        shared_size_mm=shared_size_mm(rig, place_mm),
        cameras=[figures for figures, _ in examined],
        irradiance=irradiance_at(rig, eye_mm(world)) if rig.all_lights else None,
        irradiance_near=worst_irradiance(rig) if rig.all_lights else None,
        picture=str(path),
    )


def _checked_distance_mm(rig: Rig, asked_mm: float | None) -> float:
    if asked_mm is None:
        return min(rig.distance_mm, MAX_DISTANCE_MM)
    least_mm = max(
        MIN_DISTANCE_MM, *(each.position_mm[2] + MIN_CLEARANCE_MM for each in rig.cameras.values())
    )
    if not least_mm <= asked_mm <= MAX_DISTANCE_MM:
        raise InputError(f"--distance-mm: must be from {least_mm:g} to {MAX_DISTANCE_MM:g}, got {asked_mm:g}")
    return asked_mm


def _picture_path(reference: Path, out: Path | None) -> Path:
    if out is None:
        return by_product_path(f"{reference.stem}.png")
    if out.suffix.lower()[1:] not in _KINDS:
        raise InputError(f"--out {out}: must end in .png or .svg")
    check_own(out, b".*" + SIGNATURE.encode(), "rig show")
    return out


def _warnings_of(camera: CameraFigures) -> Iterator[str]:
    if camera.face_width_px is None:
        yield f"{camera.name} does not see the face"
        return
    if not camera.sees_whole_face:
        yield f"{camera.name} sees only part of the face"
    if camera.face_width_px < SMALL_FACE_PX[camera.band]:
        yield f"the face is under {SMALL_FACE_PX[camera.band]} px wide in {camera.name}"
    least = NEARLY_BLACK + (camera.black_saturation or 0)
    for frame in [frame for frame in camera.frames if frame.lights] or camera.frames:
        if frame.saturation is not None and not least <= frame.saturation < BURNT_OUT:
            fault = "nearly black" if frame.saturation < least else "burnt out"
            yield f"skin is {fault} in {frame.name}"


def _rows_of(camera: CameraFigures) -> Iterator[tuple[str, ...]]:
    exposure = _cell("{:.3g} ms", camera.exposure_s and 1000 * camera.exposure_s)
    for frame in camera.frames:
        yield (
            frame.name,
            camera.band,
            "{:.0f}° x {:.0f}°".format(*camera.field_deg),
            _cell("{:.0f} px", camera.face_width_px),
            f"{exposure}, auto" if camera.exposure_is_automatic else exposure,
            _cell("{:.0f}", frame.snr),
            _cell("{:.0%}", frame.saturation),
            _cell("{:.3g} W/m²", frame.irradiance_w_per_m2),
        )


def _cell(form: str, value: float | None) -> str:
    return "-" if value is None else form.format(value)
