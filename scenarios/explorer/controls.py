"""The explorer's controls, and the scenario settings that they stand for."""

import copy
from dataclasses import dataclass
from typing import Any, get_args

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
            value = getattr(value, name)
        if names == ["eyewear"]:
            return value.kind if value else "none"
        return identity if names == ["identity"] else "any" if value is None else value

    def applied_to(self, settings: CaseSettings, value: Any) -> CaseSettings:
        settings = copy.deepcopy(settings)
        top, *groups, name = self.path.split(".")
        holder = settings["subjects"][0] if top == "subject" else settings.setdefault(top, {})
        for group in groups:
            holder = holder.setdefault(group, {})
        holder[name] = None if value == "any" else value
        return settings


CONTROLS = {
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
    "Flash timing": (
        Control("Relay delay s", "rig.relays.delay_s", (0, 0.05, 0.001)),
        Control("Lamp settle s", "rig.timing.lamp_settle_s", (0, 0.055, 0.001)),
        Control("Exposure s", "rig.timing.exposure_s", (0.0005, 0.02, 0.0005)),
        Control("Thermal lag s", "rig.thermal.latency_s", (0, 0.2, 0.005)),
    ),
    "Calibration error": (
        Control("Scale", "rig.calibration_error.scale", (0, 20, 0.5)),
        Control("Baseline mm", "rig.calibration_error.baseline_mm", (-10, 10, 0.1)),
        Control("Drift °", "rig.calibration_error.drift_deg", (0, 2, 0.05)),
    ),
}
