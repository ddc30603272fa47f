"""A rig as a picture: from above, from the side, across the working distance, and through each camera."""

import io
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Ellipse, Patch

from eyeshine.hardware.capture import Frame
from eyeshine.hardware.face.landmarks import FACE_CENTRE_MM
from eyeshine.hardware.rig.description import Rig
from eyeshine.hardware.support.arrays import Array
from eyeshine.scenarios.tools.rig_design.coverage import cross_section_mm, seen_by

SIGNATURE = "eyeshine rig show"  # in the file's metadata, by which it is known as ours to replace
_CAMERA_COLOURS = ("#0072b2", "#d55e00", "#7b3fa0", "#56b4e9", "#8c6d31", "#cc79a7")
_SHARED, _LIGHT, _HEAD = "#bfe3c0", "#e6a700", "#555555"
_HEAD_MM = np.array([150, 230, 195])
_LABELS = ("x (mm)", "y (mm), downward", "z (mm), toward the person")
_STEPS, _FRAMES_IN_A_ROW, _MAX_FRAMES, _FRAME_PX = 300, 6, 18, 400


def rig_picture(title: str, rig: Rig, face_mm: Array, frames: Mapping[str, Frame], kind: str) -> bytes:
    """`kind` is png or svg."""
    frames = dict(list(frames.items())[:_MAX_FRAMES])
    rows = -(-len(frames) // _FRAMES_IN_A_ROW)
    figure: Any = Figure((15, 6 + 2.2 * rows), layout="constrained")
    figure.suptitle(title, parse_math=False)
    plans, views = figure.subfigures(2, 1, height_ratios=(6, 2.2 * rows))
    top, side, across = plans.subplots(1, 3)
    section = cross_section_mm(rig, face_mm[2])
    _draw_plane(top, rig, face_mm, _slice(rig, face_mm, section, 0), (0, 2))
    _draw_plane(side, rig, face_mm, _slice(rig, face_mm, section, 1), (2, 1))
    _draw_plane(across, rig, face_mm, section, (0, 1))
    top.set_title("From above, cut through the face")
    side.set_title("From the side, cut through the face")
    across.set_title(f"Cross-section at z = {face_mm[2]:.0f} mm, from the rig")
    keys: list[Any] = [
        Line2D([], [], color=colour, marker="s", label=f"{name} ({camera.band})")
        for (name, camera), colour in zip(rig.cameras.items(), _CAMERA_COLOURS, strict=False)
    ]
    if rig.all_lights:
        keys.append(Line2D([], [], color=_LIGHT, marker="*", linestyle=":", label="lights and their axes"))
    keys.append(Patch(color=_SHARED, label="seen by every camera"))
    keys.append(Line2D([], [], color=_HEAD, marker="o", fillstyle="none", linestyle="", label="the head"))
    plans.legend(handles=keys, loc="outside lower center", ncols=len(keys), frameon=False)
    _draw_frames(views, rig, frames, rows)
    content = io.BytesIO()
    figure.savefig(content, format=kind, dpi=100, metadata={"Description": SIGNATURE})
    return content.getvalue()


def _slice(rig: Rig, face_mm: Array, section: Array, axis: int) -> Array:
    """The plane that holds the x or y axis's direction, the cameras' middle and the face."""
    lenses_mm = np.array([camera.position_mm for camera in rig.cameras.values()])
    parts_mm = np.vstack([lenses_mm, *(each.leds_mm for own in rig.emitters.values() for each in own)])
    middle_mm, other = lenses_mm.mean(0), 1 - axis
    near_mm, depth_mm = parts_mm[:, 2].min(), face_mm[2] - parts_mm[:, 2].min()
    seen_mm = section[..., axis].clip(face_mm[axis] - depth_mm, face_mm[axis] + depth_mm)
    spots_mm = np.concatenate([seen_mm.ravel(), parts_mm[:, axis]])
    sideways, z = np.meshgrid(
        np.linspace(spots_mm.min() - 0.15 * depth_mm, spots_mm.max() + 0.15 * depth_mm, _STEPS),
        np.linspace(near_mm - 0.1 * depth_mm, face_mm[2] + 0.5 * depth_mm, _STEPS),
    )
    grid = np.stack([sideways, sideways, z], -1)
    slope = (face_mm - middle_mm)[other] / (face_mm - middle_mm)[2]
    grid[..., other] = middle_mm[other] + slope * (z - middle_mm[2])
    return grid


def _draw_plane(axes: Any, rig: Rig, face_mm: Array, grid: Array, shown: tuple[int, int]) -> None:
    flat, seen = list(shown), seen_by(rig, grid)
    right, up = grid[..., shown[0]], grid[..., shown[1]]
    axes.contourf(right, up, seen.all(0).astype(float), [0.5, 1.5], colors=[_SHARED])
    for camera, own, colour in zip(rig.calibration.cameras.values(), seen, _CAMERA_COLOURS, strict=False):
        if own.any() and not own.all():
            axes.contour(right, up, own.astype(float), [0.5], colors=[colour], linewidths=1.2)
        axes.plot(*camera.centre_mm[flat], "s", color=colour, markersize=7, zorder=4)
    for emitter in (each for own in rig.emitters.values() for each in own):
        axes.plot(*emitter.leds_mm[:, flat].T, ".", color=_LIGHT, markersize=2)
        axes.plot(*emitter.centre_mm[flat], "*", color=_LIGHT, markersize=7, zorder=5)
        if 2 in shown:
            tip_mm = emitter.centre_mm + emitter.axis * np.linalg.norm(face_mm - emitter.centre_mm)
            axes.plot(*np.array([emitter.centre_mm, tip_mm])[:, flat].T, ":", color=_LIGHT, linewidth=1)
    middle_mm = face_mm + np.multiply(FACE_CENTRE_MM, (1, 0.2, 3))
    axes.add_patch(
        Ellipse(tuple(middle_mm[flat]), *_HEAD_MM[flat], fill=False, color=_HEAD, linewidth=1.5, zorder=3)
    )
    axes.set(xlabel=_LABELS[shown[0]], ylabel=_LABELS[shown[1]], aspect="equal")
    axes.grid(alpha=0.25)
    if shown[1] == 1:
        axes.invert_yaxis()


def _draw_frames(figure: Any, rig: Rig, frames: Mapping[str, Frame], rows: int) -> None:
    """NIR is on its full scale, so that a dark frame looks dark."""
    cells = figure.subplots(rows, min(len(frames), _FRAMES_IN_A_ROW), squeeze=False).ravel()
    for axes in cells:
        axes.set_axis_off()
    for axes, (name, frame) in zip(cells, frames.items(), strict=False):
        stride = max(max(frame.pixels.shape) // _FRAME_PX, 1)
        levels = frame.as_share_of_full_scale()[::stride, ::stride]
        if rig.schedule.sources[name].band == "nir":
            axes.imshow(levels ** (1 / 2.2), cmap="gray", vmin=0, vmax=1)
        else:
            axes.imshow(levels, cmap="gray")
        axes.set_title(name, fontsize=10)
