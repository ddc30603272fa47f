"""What the explorer shows of a moment. Its 3D scene is in metres."""

import html
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.support.arrays import Array
from eyeshine.scenarios.execution.playing import Moment
from eyeshine.scenarios.report.html import embedded
from eyeshine.scenarios.report.pictures import FOUND_BGR, TRUE_BGR, face_pictures, frame_pictures
from eyeshine.twin.rendering.surfaces import Part
from eyeshine.twin.world import World

_SKIN, _THING, _LED = (205, 180, 165), (150, 160, 170), (230, 60, 40)
_AXES_M = 0.16 * np.array([[1, 0, 0], [0, -1, 0], [0, 0, -1]])
_WIDEST_FRUSTUM_RAD = np.radians(120)
_STRIP = (
    "position: fixed; left: 0; bottom: 0; right: 392px; overflow-x: auto;"
    " background: #111; color: #ccc; font-size: 12px;"
    " opacity: .99"  # under an opaque strip, Chromium without a GPU blanks the mirror-image part of the scene
)


def draw_scene(scene: Any, world: World, moment: Moment) -> None:
    posed = world.posed(moment.capture.time_s if moment.capture else 0.0)
    scene.remove_by_name("/case")
    scene.add_frame("/case", show_axes=False)
    for number, part in enumerate([*(part for person in posed for part in person.parts), *world.things]):
        colour = _SKIN if any(part is person.parts[0] for person in posed) else _THING
        look = {"color": colour, "side": "double", "cast_shadow": False, "receive_shadow": False}
        scene.add_mesh_simple(f"/case/part{number}", part.vertices_mm / 1000, _to_the_chest(part), **look)
    for name, camera in world.cameras.cameras.items():
        pose, height_rad = (
            camera.camera_from_rig.inverse(),
            np.radians(camera.field_deg[1]),
        )
        place = {
            "wxyz": Rotation.from_matrix(pose.rotation).as_quat()[[3, 0, 1, 2]],
            "position": pose.translation_mm / 1000,
        }
        scene.add_camera_frustum(
            f"/case/{name}",
            min(height_rad, _WIDEST_FRUSTUM_RAD),
            camera.width_px / camera.height_px,
            scale=0.03,
            thickness=0.001,
            **place,
        )
    if leds_mm := [lamp.leds_mm for lamps in world.lamps.values() for lamp in lamps]:
        scene.add_point_cloud(
            "/case/leds", np.vstack(leds_mm) / 1000, _LED, point_size=0.003, point_shape="circle"
        )
    poses = [(each.rig_from_head, TRUE_BGR) for each in moment.truths] + [
        (each.rig_from_head, FOUND_BGR) for each in moment.faces
    ]
    for number, (pose, colour) in enumerate(poses):
        scene.add_line_segments(f"/case/pose{number}", _axes_m(pose), colors=colour[::-1], thickness=0.004)


def look_at_all(camera: Any, world: World) -> None:
    """From the side, with the rig and the heads in the part of the window that the pictures leave free."""
    heads_mm = [each.rig_from_head.translation_mm for each in world.posed(0.0)]
    lenses_mm = [each.centre_mm for each in world.cameras.cameras.values()]
    points_m = np.array([*lenses_mm, *(heads_mm or [np.array([0, 0, world.rig.distance_mm])])]) / 1000
    middle_m, extent_m = (points_m.min(0) + points_m.max(0)) / 2, np.ptp(points_m, axis=0)
    size_m = max(float(np.linalg.norm(extent_m)), 1.6 * extent_m[1] + 0.5)
    camera.position = middle_m + size_m * np.array([1.0, -0.17, -0.5])
    camera.look_at = middle_m + size_m * np.array([0, 0.36, 0])


def pictures_html(world: World, moment: Moment) -> str:
    """The frames, and under them each stage over the truth, along the foot of the window."""
    rows = [embedded(frame_pictures(moment.capture)), embedded(face_pictures(world, moment, 0))]
    lines = [f'<div style="display: flex">{"".join(_figure(*each) for each in row)}</div>' for row in rows]
    return f'<div id="pictures" style="{_STRIP}">{"".join(lines)}</div>'


def _figure(caption: str, source: str) -> str:
    """Many frames share the width down to a least size, and then scroll."""
    return (
        f'<figure style="margin: 2px; flex: 1; min-width: 120px"><img src="{source}" alt="{caption}"'
        ' style="width: 100%; height: 21vh; object-fit: contain; display: block">'
        f'<figcaption style="text-align: center">{caption}</figcaption></figure>'
    )


def errors_html(world: World, moment: Moment, elapsed_s: float) -> str:
    score, lines = moment.score, []
    for face in score.faces:
        pose = f"True yaw {face.yaw_deg:.0f}°, pitch {face.pitch_deg:.0f}°, roll {face.roll_deg:.0f}°"
        lines.append(f"{pose}: <b>{face.status}</b> {html.escape(', '.join(face.reasons))}")
        if face.angle_errors_deg:
            angles = "{:+.1f}°, {:+.1f}°, {:+.1f}°".format(*face.angle_errors_deg)
            lines.append(f"Off by {angles} and {face.position_error_mm:.1f} mm; {face.pupils} pupils used")
    notes = (
        score.fault,
        score.error,
        f"False faces: {score.false_faces}" if score.false_faces else None,
        "No flash" if world.rig.schedule.has_relays and not score.flashed else None,
        *(f"{frame} is {fault.replace('_', ' ')}" for frame, fault in score.exposure_faults.items()),
    )
    lines += [f"<b>{html.escape(note)}</b>" for note in notes if note]
    return "<br>".join([*lines, f'<span style="color: grey">Rendered and scored in {elapsed_s:.2f} s</span>'])


def _to_the_chest(part: Part) -> Array:
    heights_mm = part.vertices_mm[part.triangles[:, 0], 1]
    return part.triangles[heights_mm < heights_mm.min() + 600]


def _axes_m(pose: Transform) -> Array:
    origin = pose.translation_mm / 1000
    return np.array([[origin, origin + pose.rotation @ axis] for axis in _AXES_M])
