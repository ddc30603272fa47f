"""A scene as plain data. What is left as None is drawn from the identity or the scene's seed."""

from pathlib import Path
from typing import Any, Literal, Self, get_args

from pydantic import Field, field_validator, model_validator

from eyeshine.hardware.support.documents import SettingError, Settings
from eyeshine.twin.environment import Environment
from eyeshine.twin.script import MAX_STEPS, ScriptStep, step_count, written_steps

MAX_SUBJECTS = 4
CORE_C = 37.0
STATURE_LEVEL_WITH_RIG_MM, EYE_HEIGHT_SHARE = 1700.0, 0.936  # the share is from Drillis and Contini 1966
NATURAL_MOTION = {"glances_per_min": 20, "sway_deg": 0.7, "saccades_per_min": 90, "blinks_per_min": 17}

Stream = Literal["evaluation", "training"]
HairStyle = Literal["bald", "cropped", "short", "full", "long"]
BeardStyle = Literal["none", "stubble", "moustache", "goatee", "full"]
Occluder = Literal["mask", "hat", "cap", "beanie", "hair", "hand"]  # a hat is a cap or a beanie
HATS = frozenset({"hat", "cap", "beanie"})
Expression = Literal["neutral", "smile", "laugh", "talk", "surprise", "frown", "pucker", "grimace"]


class Eyewear(Settings):
    kind: Literal["clear", "coated", "sunglasses"] = "clear"
    power_dioptres: float | None = Field(default=None, ge=-12, le=8)
    tilt_deg: float | None = Field(default=None, ge=-10, le=25)
    wrap_deg: float | None = Field(default=None, ge=0, le=20)
    surface_reflectance: float | None = Field(default=None, ge=0, le=0.5)  # in NIR
    tint_transmission: float | None = Field(default=None, ge=0, le=1)  # in NIR, one way
    frame: Literal["plastic", "metal", "rimless"] | None = None
    lens_width_mm: float | None = Field(default=None, ge=36, le=64)
    lens_height_mm: float | None = Field(default=None, ge=22, le=56)


class Motion(Settings):
    """Rates at time zero. They reverse smoothly within `period_s`, so that a long sequence stays bounded."""

    yaw_deg_s: float = Field(default=0.0, ge=-1000, le=1000)
    pitch_deg_s: float = Field(default=0.0, ge=-1000, le=1000)
    roll_deg_s: float = Field(default=0.0, ge=-1000, le=1000)
    x_mm_s: float = Field(default=0.0, ge=-5000, le=5000)
    y_mm_s: float = Field(default=0.0, ge=-5000, le=5000)
    z_mm_s: float = Field(default=0.0, ge=-5000, le=5000)
    period_s: float = Field(default=2.0, gt=0, le=1000)
    saccades_per_min: float = Field(default=0.0, ge=0, le=300)
    blinks_per_min: float = Field(default=0.0, ge=0, le=120)
    natural: bool = False  # gives the keys of NATURAL_MOTION those values, unless they are set
    glances_per_min: float = Field(default=0.0, ge=0, le=60)
    glance_deg: float = Field(default=18.0, ge=0, le=40)  # the standard deviation of the head's yaw
    sway_deg: float = Field(default=0.0, ge=0, le=10)
    speech: float = Field(default=0.0, ge=0, le=1)
    hands_per_min: float = Field(default=0.0, ge=0, le=60)
    hand_s: float = Field(default=1.0, ge=0.1, le=60)  # for one pass

    @model_validator(mode="before")
    @classmethod
    def _natural_sets_defaults(cls, value: Any) -> Any:
        if isinstance(value, str) and value.strip().lower() in ("natural", "still"):
            value = {"natural": value.strip().lower() == "natural"}
        return NATURAL_MOTION | value if isinstance(value, dict) and value.get("natural") else value

    @model_validator(mode="after")
    def _one_hand_at_a_time(self) -> Self:
        if self.hand_s * self.hands_per_min > 60:
            raise SettingError(["hand_s"], "is longer than the time between two passes")
        return self

    @property
    def has_rates(self) -> bool:
        return any((self.yaw_deg_s, self.pitch_deg_s, self.roll_deg_s, self.x_mm_s, self.y_mm_s, self.z_mm_s))


class Subject(Settings):
    identity: int | None = Field(default=None, ge=0)
    mesh: Path | None = None
    shown_as: Literal["person", "photograph", "heated_photograph", "screen"] = "person"
    age_years: float | None = Field(default=None, ge=18, le=95)
    sex: Literal["female", "male"] | None = None
    skin_darkness: float | None = Field(default=None, ge=0, le=1)
    stature_mm: float | None = Field(default=None, ge=1300, le=2150)
    hair: HairStyle | None = None
    beard: BeardStyle | None = None
    expression: Expression | None = None

    distance_mm: float = Field(default=1000.0, ge=250, le=10_000)
    x_mm: float | None = Field(default=None, ge=-10_000, le=10_000)
    y_mm: float | None = Field(default=None, ge=-10_000, le=10_000)
    yaw_deg: float = Field(default=0.0, ge=-180, le=180)
    pitch_deg: float = Field(default=0.0, ge=-85, le=85)
    roll_deg: float = Field(default=0.0, ge=-90, le=90)
    motion: Motion = Motion()
    trajectory: Path | None = None  # a file of poses, which replaces the pose above and the head's motion
    trajectory_start_s: float = Field(default=0.0, ge=-1e10, le=1e10)
    script: tuple[ScriptStep, ...] = ()

    gaze_yaw_deg: float = Field(default=0.0, ge=-45, le=45)
    gaze_pitch_deg: float = Field(default=0.0, ge=-35, le=35)
    lids_closed: float = Field(default=0.0, ge=0, le=1)
    pupil_mm: float | None = Field(default=None, ge=1.5, le=9)
    reflex_gain: float = Field(default=1.0, ge=0, le=30)  # on top of the person's own strength
    nose_c: float | None = Field(default=None, ge=0, le=40)
    core_c: float = Field(default=CORE_C, ge=34, le=42)
    outdoors_c: float | None = Field(default=None, ge=-30, le=45)  # of the air that they came in from
    indoors_s: float = Field(default=0.0, ge=0, le=86_400)  # since then

    eyewear: Eyewear | None = None
    occluder: tuple[Occluder, ...] = ()
    earrings: bool = False
    reflective_vest: bool = False
    in_bed: bool = False  # on a pillow and under a blanket, which the body has warmed

    @property
    def eye_level_mm(self) -> float | None:
        """The y of the head's origin, unless it is free."""
        if self.y_mm is None and self.stature_mm is not None:
            return EYE_HEIGHT_SHARE * (STATURE_LEVEL_WITH_RIG_MM - self.stature_mm)
        return self.y_mm

    @model_validator(mode="after")
    def _has_one_path(self) -> Self:
        if self.trajectory and self.motion.has_rates:
            raise SettingError(["motion"], "its rates cannot move a head that follows a trajectory")
        return self

    @model_validator(mode="before")
    @classmethod
    def _a_script_has_life_under_it(cls, value: Any) -> Any:
        if isinstance(value, dict) and value.get("script") and isinstance(value.get("motion", {}), dict):
            return value | {"motion": {"natural": True} | value.get("motion", {})}
        return value

    @model_validator(mode="after")
    def _can_follow_its_script(self) -> Self:
        if (count := step_count(self.script)) > MAX_STEPS:
            raise SettingError(["script"], f"comes to {count:,} steps, past the limit of {MAX_STEPS:,}")
        if self.script and self.shown_as != "person":
            raise SettingError(["script"], "a picture cannot follow it")
        for key, step in written_steps(self.script, ["script"]):
            for name in (name for name in ("look_at", "lean_deg") if self.trajectory and getattr(step, name)):
                raise SettingError([*key, name], "cannot move a head that follows a trajectory")
        return self

    @field_validator("occluder", mode="before")
    @classmethod
    def _one_word_is_a_list(cls, value: Any) -> Any:
        if not isinstance(words := [value] if isinstance(value, str) else value, list):
            return value
        return [word for each in words if (word := str(each).strip().lower()) != "none"]

    @field_validator("occluder")
    @classmethod
    def _one_hat(cls, value: tuple[Occluder, ...]) -> tuple[Occluder, ...]:
        if len(HATS & set(value)) > 1:
            raise ValueError("a head has room for one of hat, cap and beanie")
        return tuple(each for each in get_args(Occluder) if each in value)

    @field_validator("identity", mode="before")
    @classmethod
    def _random_is_unset(cls, value: Any) -> Any:
        return None if str(value).lower() == "random" else value

    @field_validator("eyewear", mode="before")
    @classmethod
    def _a_word_is_the_kind(cls, value: Any) -> Any:
        if isinstance(value, str):
            return None if value.strip().lower() == "none" else {"kind": value}
        return value


class Scene(Settings):
    subjects: list[Subject] = Field(default=[Subject()], max_length=MAX_SUBJECTS)
    environment: Environment = Environment()

    @model_validator(mode="after")
    def _suits_its_place(self) -> Self:
        in_car = self.environment.place == "car"
        for place, subject in enumerate(self.subjects):
            if in_car and subject.in_bed:
                raise SettingError(["subjects", place, "in_bed"], "is for place: room")
            for key, step in written_steps(subject.script, ["subjects", place, "script"]):
                if step.steer_deg and (place or not in_car):
                    raise SettingError([*key, "steer_deg"], "is for the driver, who is a car's first subject")
        return self
