"""The explorer's controls, and the scenario settings that they stand for."""

import copy
from dataclasses import dataclass
from typing import Any, get_args

from eyeshine.hardware.rig.cameras import RigCamera
from eyeshine.hardware.rig.description import Rig
from eyeshine.hardware.rig.reading import DEFAULT_PRESET, PRESETS
from eyeshine.scenarios.rig_design.keys import keys_of
from eyeshine.scenarios.scenario import Case
from eyeshine.twin.scene import Expression

CaseSettings = dict[str, Any]


@dataclass(frozen=True)
class Control:
    label: str
    path: str  # under subject, environment or rig
    span: tuple[float, float, float] | None = None  # low, high and step
    options: tuple[str, ...] = ()

    def value_in(self, case: Case, identity: int) -> Any:
        """What the case has, which for most settings is a default."""
        top, *names = self.path.split(".")
        value: Any = (
            case.scene.subjects[0]
            if top == "subject"
            else case.rig
            if top == "rig"
            else case.scene.environment
        )
        for name in names:
            value = value[name] if isinstance(value, dict) else getattr(value, name)
        if names == ["eyewear"]:
            return value.kind if value else "none"
        return identity if names == ["identity"] else "any" if value is None else value

    def applied_to(self, settings: CaseSettings, value: Any, rig: Rig) -> CaseSettings:
        """`rig` is the one that the case was opened with."""
        settings = copy.deepcopy(settings)
        top, *groups, name = self.path.split(".")
        if top == "rig":
            settings["rig"] = _as_version_2_keys(settings.get("rig"), rig)
        holder = settings["subjects"][0] if top == "subject" else settings.setdefault(top, {})
        for group in groups:
            holder[group] = dict(holder.get(group) or {})  # YAML's aliases may share a group among cameras
            holder = holder[group]
        holder[name] = None if value == "any" else value
        return settings


def _as_version_2_keys(given: Any, rig: Rig) -> dict[str, Any]:
    if given is None or (isinstance(given, str) and given.lower() in PRESETS):
        return {"preset": given or DEFAULT_PRESET}
    if isinstance(given, dict) and given.keys() & {"preset", "cameras"}:
        return given
    return keys_of(rig, with_devices=False)


SCENE_CONTROLS = {
    "Person": (
        Control("Identity", "subject.identity", (0, 2**53, 1)),
        Control("Expression", "subject.expression", options=("any", *get_args(Expression))),
        Control("Eyewear", "subject.eyewear", options=("none", "clear", "coated", "sunglasses")),
        Control("Occluder", "subject.occluder", options=("none", "mask", "hat", "hair", "hand")),
    ),
    "Pose and gaze": (
        Control("Distance mm", "subject.distance_mm", (400, 3500, 10)),
        Control("Yaw °", "subject.yaw_deg", (-100, 100, 1)),
        Control("Pitch °", "subject.pitch_deg", (-70, 70, 1)),
        Control("Roll °", "subject.roll_deg", (-60, 60, 1)),
        Control("Gaze yaw °", "subject.gaze_yaw_deg", (-45, 45, 1)),
        Control("Gaze pitch °", "subject.gaze_pitch_deg", (-35, 35, 1)),
        Control("Lids closed", "subject.lids_closed", (0, 1, 0.05)),
    ),
    "Motion": (
        Control("Yaw °/s", "subject.motion.yaw_deg_s", (-200, 200, 5)),
        Control("Pitch °/s", "subject.motion.pitch_deg_s", (-200, 200, 5)),
        Control("Sway mm/s", "subject.motion.x_mm_s", (-1000, 1000, 10)),
    ),
    "Light": (
        Control("Ambient lux", "environment.ambient_lux", (0, 150_000, 10)),
        Control("Source", "environment.light", options=("led", "tungsten", "sun")),
        Control("Reflex gain", "subject.reflex_gain", (0, 10, 0.1)),
        Control("Air °C", "environment.air_c", (-20, 45, 1)),
    ),
}


def rig_controls(rig: Rig) -> dict[str, tuple[Control, ...]]:
    """By group, for what this rig has."""
    groups = {f"Camera {name}": _camera_controls(name, camera) for name, camera in rig.cameras.items()}
    groups["Rig's lights"] = tuple(
        Control(
            f"{name} mW/sr",
            f"rig.lights.{name}.led_mw_per_sr",
            (0, min(4 * light.led_mw_per_sr + 100, 1e5), 1),
        )
        for name, light in (rig.lights or {}).items()
    )
    if rig.schedule.has_relays:
        groups["Flash timing"] = (
            Control("Relay delay s", "rig.relays.delay_s", (0, max(rig.relays.delay_s, 0.05), 0.001)),
            Control(
                "Lamp settle s", "rig.timing.lamp_settle_s", (0, max(rig.timing.lamp_settle_s, 0.055), 0.001)
            ),
        )
    scale = rig.calibration_error.scale
    groups["Calibration error"] = (Control("Scale", "rig.calibration_error.scale", (0, max(scale, 20), 0.5)),)
    return {group: controls for group, controls in groups.items() if controls}


def _camera_controls(name: str, camera: RigCamera) -> tuple[Control, ...]:
    at, sensor, faults = f"rig.cameras.{name}", camera.sensor, camera.faults
    if camera.band == "thermal":
        own = [
            Control("Noise K", f"{at}.sensor.netd_k", (0.005, max(sensor.netd_k, 0.5), 0.001)),
            Control("Lag s", f"{at}.sensor.latency_s", (0, max(sensor.latency_s, 0.2), 0.005)),
        ]
    else:
        label, key = (
            ("Exposure s", "exposure_s") if camera.exposure_s else ("Max exposure s", "max_exposure_s")
        )
        now_s = getattr(camera, key)
        own = [
            Control(label, f"{at}.{key}", (min(now_s, 1e-4), max(now_s, min(0.02, 1 / camera.rate_hz)), 1e-4))
        ]
    own.append(Control("Blur px", f"{at}.sensor.blur_px", (0, max(sensor.blur_px, 4), 0.1)))
    own.append(Control("Knocked °", f"{at}.faults.knocked_deg", (0, max(faults.knocked_deg, 2), 0.05)))
    if any(camera.position_mm):
        span = (min(faults.misplaced_mm, -10), max(faults.misplaced_mm, 10), 0.1)
        own.append(Control("Misplaced mm", f"{at}.faults.misplaced_mm", span))
    return tuple(own)
