"""Which real device each camera and light is. Nothing has a default that would open one, or search for it."""

from ipaddress import IPv4Address
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from eyeshine.hardware.documents import SettingError, Settings


def _guid(value: Any) -> Any:
    """As cameras' labels and viewers print it: hexadecimal, with or without 0x."""
    return int(value.replace(":", "").replace(" ", ""), 16) if isinstance(value, str) else value


Guid = Annotated[int, Field(gt=0, lt=2**64), BeforeValidator(_guid)]


class Flea2Settings(Settings):
    driver: Literal["flea2"] = "flea2"
    guid: Guid | None = None
    gain_db: float = Field(default=0.0, ge=-10, le=40)
    libdc1394: str | None = None  # a path, if the system does not find it


class WebcamSettings(Settings):
    driver: Literal["v4l2"] = "v4l2"
    path: str


class GigeSettings(Settings):
    address: IPv4Address
    pixel_format: Literal["mono14", "mono16"] = "mono14"
    registers: dict[int, int] = Field(default={}, max_length=32)  # written to the bridge before it starts

    @field_validator("address")
    @classmethod
    def _names_one_device(cls, address: IPv4Address) -> IPv4Address:
        if address.is_multicast or address.is_unspecified or address.is_reserved:
            raise ValueError("must be the address of one device")
        return address


class TamariskSettings(Settings):
    driver: Literal["tamarisk"] = "tamarisk"
    port: str | None = None
    baud: int = Field(default=57_600, ge=600, le=921_600)
    gige: GigeSettings | None = None
    v4l2: str | None = None
    width_px: int = Field(default=640, ge=16, le=2048)
    height_px: int = Field(default=480, ge=16, le=2048)
    rate_hz: float = Field(default=30.0, ge=2, le=500)
    shutter_interval_s: float = Field(default=300.0, gt=0)
    shutter_duration_s: float = Field(default=1.0, ge=0, le=10)  # assumed

    @model_validator(mode="after")
    def _has_one_video_source(self) -> Self:
        if self.gige and self.v4l2:
            raise ValueError("give gige or v4l2, not both")
        return self


class PhidgetOutput(Settings):
    driver: Literal["phidget"] = "phidget"
    serial_number: int | None = Field(default=None, gt=0, lt=2**31)
    channel: int = Field(ge=0, le=7)


_CAMERA_DRIVERS: dict[str, type[Settings]] = {
    "flea2": Flea2Settings,
    "v4l2": WebcamSettings,
    "tamarisk": TamariskSettings,
}


def _by_driver(value: Any) -> Any:
    if isinstance(value, Settings):
        return value
    driver = str(value.get("driver")).strip().lower() if isinstance(value, dict) else None
    if driver not in _CAMERA_DRIVERS:
        raise SettingError(["driver"], f"must be one of {', '.join(_CAMERA_DRIVERS)}")
    return _CAMERA_DRIVERS[driver].model_validate(value)


CameraDevice = Annotated[Flea2Settings | WebcamSettings | TamariskSettings, BeforeValidator(_by_driver)]
DRIVER_BANDS = {"flea2": "nir", "v4l2": "nir", "tamarisk": "thermal"}
