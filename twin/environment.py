"""Where a scene is set, as plain data: the place, its props and its light."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from eyeshine.hardware.placing import Point
from eyeshine.hardware.rig.car import DriverSide, car_zones
from eyeshine.hardware.rig.description import Rig
from eyeshine.hardware.support.documents import SettingError, Settings, word_or
from eyeshine.hardware.zones import Zone, Zones
from eyeshine.twin.rendering.spectra import AmbientLight
from eyeshine.twin.script import DAY_S

MAX_PROPS, MAX_LIGHT_STEPS = 100, 1000
ONLY_IN = {
    "room": ("wall", "wall_gap_mm", "wall_reflectance", "clutter"),
    "car": ("driver_side", "wheel_deg"),
}


class Prop(Settings):
    mesh: Path
    unit: Literal["mm", "cm", "m", "inch"] | None = None  # of its file; mm unless that would make it a speck
    up: Literal["-y", "y", "z"] = "-y"  # in its file
    at_mm: Point = (0.0, 0.0, 0.0)  # of its file's origin
    yaw_deg: float = Field(default=0.0, ge=-180, le=180)
    pitch_deg: float = Field(default=0.0, ge=-180, le=180)
    roll_deg: float = Field(default=0.0, ge=-180, le=180)
    reflectance: float = Field(default=0.4, ge=0, le=1)  # diffuse, in NIR
    gloss: float = Field(default=0.0, ge=0, le=1)
    temperature_c: float | None = Field(default=None, ge=-40, le=200)  # the air's by default
    emissivity: float = Field(default=1.0, ge=0, le=1)  # relative to water's


class AmbientKeys(Settings):
    ambient_lux: float = Field(default=0.0, ge=0, le=150_000)
    light: AmbientLight = "led"
    light_azimuth_deg: float | None = Field(default=None, ge=-180, le=180)
    light_elevation_deg: float | None = Field(default=None, ge=-30, le=90)
    light_spread_deg: float | None = Field(default=None, ge=0, le=60)  # the source's angular radius
    light_fill_share: float = Field(default=0.35, ge=0, le=1)  # which arrives from all round (assumed)


class LightStep(AmbientKeys):
    """The keys that it does not give are the environment's."""

    for_s: float = Field(ge=0.01, le=DAY_S)
    fade_s: float = Field(default=0.3, ge=0, le=DAY_S)  # from the step before, within this one
    shadows_m_s: float = Field(default=0.0, ge=0, le=100)  # the speed at which the shadows of trees pass


LightPreset = Literal["tunnels", "trees", "night"]
_LightSteps = Annotated[tuple[LightStep, ...], Field(max_length=MAX_LIGHT_STEPS)]


class Environment(AmbientKeys):
    place: Literal["room", "car"] = "room"
    light_changes: Annotated[
        LightPreset | Literal["none"] | _LightSteps, word_or(Literal[LightPreset, "none"], _LightSteps)
    ] = "none"
    wall: Literal["plain", "furnished"] | None = None
    wall_gap_mm: float | None = Field(default=None, ge=250, le=10_000)  # behind the farthest subject
    wall_reflectance: float | None = Field(default=None, ge=0, le=0.95)
    air_c: float = Field(default=22.0, ge=-20, le=45)
    wind_m_s: float = Field(default=0.0, ge=0, le=20)
    clutter: int = Field(default=0, ge=0, le=30)  # warm and shiny objects
    driver_side: DriverSide | None = None  # by default as the rig's zones have it, or else the left
    wheel_deg: float = Field(default=0.0, ge=-540, le=540)  # to the driver's right
    props: tuple[Prop, ...] = Field(default=(), max_length=MAX_PROPS)
    zones: Zones = Field(default_factory=dict)

    @model_validator(mode="after")
    def _suits_its_place(self) -> Self:
        for place, keys in ONLY_IN.items():
            for key in (key for key in keys if place != self.place and getattr(self, key)):
                raise SettingError([key], f"is for place: {place}")
        return self

    def side_for(self, rig: Rig) -> DriverSide:
        return self.driver_side or rig.driver_side

    def true_zones(self, rig: Rig) -> dict[str, Zone]:
        """Where the place has no zone of some name, the rig's is taken to be right."""
        side = self.side_for(rig)
        return rig.zones_on(side) | (car_zones(side) if self.place == "car" else {}) | self.zones
