"""Lights, and the steps of the pattern in which they light the exposures."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, TypeAdapter, field_validator, model_validator

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.geometry import Transform, unit
from eyeshine.hardware.placing import Point, aimed
from eyeshine.hardware.rig.cameras import MIN_AIM_MM
from eyeshine.hardware.rig.drivers import CameraOutput, LightDevice
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.documents import SettingError, Settings

_HalfAngle = Annotated[float, Field(ge=5, le=80)]
Switching = Literal["steady", "relay", "strobe"]


@dataclass(frozen=True, eq=False)
class Emitter:
    """One LED, ring or board, in the rig frame."""

    leds_mm: Array
    centre_mm: Array
    axis: Array
    intensity_w_per_sr: float  # of all its LEDs, along the axis
    beam_exponent: float  # intensity falls as this power of the cosine
    # Of an oval beam: how much greater the exponent is upward and downward, and which way is down.
    oval: tuple[float, Array] | None = field(default=None, kw_only=True)

    def beam_shares(self, directions: Array) -> Array:
        """Of the intensity along the axis, for unit directions."""
        return beam_shares(directions, self.axis, self.beam_exponent, *self.oval or (0.0, self.axis))

    def irradiance_w_per_m2(self, point_mm: Array) -> float:
        offset_m = (point_mm - self.centre_mm) / 1000
        return self.intensity_w_per_sr * float(self.beam_shares(unit(offset_m))) / float(offset_m @ offset_m)


def beam_shares(
    directions: Array, axes: Array, exponents: Array | float, more: Array | float, downs: Array
) -> Array:
    """As `Emitter.beam_shares`, for any number of beams."""
    cosines = (directions * axes).sum(-1).clip(1e-6, 1)
    upright = np.minimum((directions * downs).sum(-1) ** 2 / (1 - cosines**2 + 1e-12), 1)
    return cosines ** (exponents + more * upright)


def _checked_angles(value: Any) -> Any:
    """Chooses the form first, so that an error speaks of the one that was meant."""
    form: Any = tuple[_HalfAngle, _HalfAngle] if isinstance(value, list | tuple) else _HalfAngle
    return TypeAdapter(form).validate_python(value)


class Light(Settings):
    shape: Literal["led", "ring", "board"] = "led"
    leds: int | None = Field(default=None, ge=1, le=500)  # 1 for an LED, and otherwise 24
    radius_mm: float = Field(default=15.0, ge=1, le=500)
    led_mw_per_sr: float = Field(
        default=100.0, ge=0, le=100_000
    )  # of each LED, along its axis, while it is on
    half_angle_deg: Annotated[float | tuple[float, float], BeforeValidator(_checked_angles)] = (
        30.0  # across and down
    )
    wavelength_nm: int = Field(default=850, ge=780, le=1000)

    at: tuple[str, ...] = ()  # one at each of these cameras, which it moves with; they are switched together
    offset_mm: Point = (0.0, 0.0, 0.0)  # from each such camera, in that camera's frame
    position_mm: Point | None = None  # in place of `at`
    aim_at_mm: Point | None = None

    switching: Switching = "steady"
    device: LightDevice | None = None

    @field_validator("at", mode="before")
    @classmethod
    def _one_name_is_a_list(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if bool(self.at) == (self.position_mm is not None):
            raise SettingError(["position_mm"], "give either position_mm, or `at` with a camera's name")
        if self.position_mm and any(self.offset_mm):
            raise SettingError(["offset_mm"], "is for a light that is `at` a camera")
        if self.position_mm and self.aim_at_mm and math.dist(self.aim_at_mm, self.position_mm) < MIN_AIM_MM:
            raise SettingError(["aim_at_mm"], "is where the light itself is; is it in metres?")
        if self.shape == "led" and (self.leds or 1) > 1:
            raise SettingError(["leds"], "is for shape: ring or board")
        if self.device and self.switching == "steady":
            raise SettingError(
                ["device"], "a steady light is never switched; choose switching: relay or strobe"
            )
        if isinstance(self.device, CameraOutput) and self.switching != "strobe":
            raise SettingError(["switching"], "must be strobe for a light on a camera's output")
        return self

    def emitters(self, cameras: Mapping[str, Camera]) -> list[Emitter]:
        offset = Transform(translation_mm=np.array(self.offset_mm))
        poses = [cameras[name].camera_from_rig.inverse() @ offset for name in self.at]
        poses = poses or [Transform(translation_mm=np.array(self.position_mm))]
        if self.aim_at_mm:
            poses = [aimed(pose.translation_mm, self.aim_at_mm) for pose in poses]
        leds_mm = self._leds_mm()
        intensity = len(leds_mm) * self.led_mw_per_sr / 1000
        across, down = (np.log(0.5) / np.log(np.cos(np.radians(self.half_angle_deg))) * np.ones(2)).tolist()
        return [
            Emitter(
                pose.apply(leds_mm),
                pose.translation_mm,
                pose.rotation[:, 2].copy(),
                intensity,
                across,
                oval=None if down == across else (down - across, pose.rotation[:, 1].copy()),
            )
            for pose in poses
        ]

    def _leds_mm(self) -> Array:
        if self.shape == "led":
            return np.zeros((1, 3))
        count = self.leds or 24
        if self.shape == "ring":
            return self.radius_mm * _circle(np.linspace(0, 2 * np.pi, count, endpoint=False))
        return disc_mm(count, self.radius_mm)


class Step(Settings):
    """One exposure of the repeating pattern. Steady lights are on in every step."""

    name: str | None = None  # its frames are called CAMERA_NAME
    lights: tuple[str, ...] = ()
    cameras: tuple[str, ...] | None = Field(default=None, min_length=1)  # every NIR camera by default

    @model_validator(mode="before")
    @classmethod
    def _may_be_its_lights_alone(cls, value: Any) -> Any:
        return {"lights": value} if isinstance(value, str | list) else value

    @field_validator("lights", "cameras", mode="before")
    @classmethod
    def _one_name_is_a_list(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value


def disc_mm(count: int, radius_mm: float) -> Array:
    """Points spread evenly over a disc."""
    index = np.arange(count) + 0.5
    return radius_mm * np.sqrt(index / count)[:, None] * _circle(index * np.pi * (3 - np.sqrt(5)))


def _circle(turn_rad: Array) -> Array:
    return np.column_stack([np.cos(turn_rad), np.sin(turn_rad), np.zeros(len(turn_rad))])
