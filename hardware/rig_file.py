"""What a rig file says about a rig, whether real or simulated (hardware/rig.example.yaml)."""

from ipaddress import IPv4Address
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from eyeshine.hardware.calibration import CAMERAS, NIR_CAMERAS, Calibration
from eyeshine.hardware.documents import Settings

TRIGGER_MARGIN_S = 0.001  # lamps stay on this long past the exposure
# Mechanical: the rating of Phidgets' 1014 and 1017. Solid state: as fast as the cameras.
RATED_SWITCHES_PER_MIN = {"mechanical": 20.0, "solid_state": 1800.0}

Layout = Literal["three_cameras", "one_camera"]


class Timing(Settings):
    # Skin at 0.6 m stays just under saturation.
    exposure_s: float = Field(default=0.005, ge=1e-6, le=0.05)
    # From command to steady light: USB 8 ms, relay 10 ms, bounce 5 ms (assumed).
    lamp_settle_s: float = Field(default=0.025, ge=0, le=0.5)
    # From the start of the face-lit exposure to the end of the eye-lit one (the paper's 70 ms).
    max_pair_s: float = Field(default=0.070, gt=0, le=2)
    max_skew_s: float = Field(default=0.005, gt=0, le=0.5)  # between the two NIR cameras
    # How much older than its stamp a thermal frame's content is: the bolometer's time constant (assumed).
    thermal_delay_s: float = Field(default=0.012, ge=0, le=0.5)
    # A lamp that is on for longer than this is put out, and the capture is taken again.
    max_pulse_s: float = Field(default=0.1, gt=0, le=1)
    max_duty: float = Field(default=0.1, ge=1e-4, le=1)  # the share of the time that any lamp is on
    relay_kind: Literal["mechanical", "solid_state"] = "mechanical"
    switches_per_min: float | None = Field(default=None, ge=0.01, le=6000)  # for relays rated otherwise

    @model_validator(mode="after")
    def _a_pair_can_be_taken(self) -> Self:
        if self.lamp_settle_s + 2 * self.exposure_s >= self.max_pair_s:
            raise ValueError("lamp_settle_s and two exposures do not fit within max_pair_s")
        if self.lamp_settle_s + self.exposure_s + TRIGGER_MARGIN_S >= self.max_pulse_s:
            raise ValueError("lamp_settle_s and an exposure do not fit within max_pulse_s")
        return self

    @property
    def least_flash_interval_s(self) -> float:
        return 60 / (self.switches_per_min or RATED_SWITCHES_PER_MIN[self.relay_kind])


def _guid(value: Any) -> Any:
    """As cameras' labels and viewers print it: hexadecimal, with or without 0x."""
    return int(value.replace(":", "").replace(" ", ""), 16) if isinstance(value, str) else value


class NirSettings(Settings):
    guid: Annotated[int, Field(gt=0, lt=2**64), BeforeValidator(_guid)] | None = None
    gain_db: float = Field(default=0.0, ge=-10, le=40)
    v4l2: str | None = None  # in place of a Flea2, on a rig with one camera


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


class PhidgetSettings(Settings):
    serial_number: int | None = Field(default=None, gt=0, lt=2**31)
    face_channel: int = Field(default=0, ge=0, le=7)
    eye_channel: int = Field(default=1, ge=0, le=7)

    @model_validator(mode="after")
    def _has_two_channels(self) -> Self:
        if self.face_channel == self.eye_channel:
            raise ValueError("face_channel and eye_channel are the same")
        return self


class DeviceSettings(Settings):
    """Nothing has a default that would open a device: each is named, never searched for."""

    nir1: NirSettings = NirSettings()
    nir2: NirSettings = NirSettings()
    thermal: TamariskSettings = TamariskSettings()
    phidget: PhidgetSettings = PhidgetSettings()
    libdc1394: str | None = None  # a path, if the system does not find it
    reconnect_s: float = Field(default=10.0, ge=0, le=3600)

    @model_validator(mode="after")
    def _has_two_cameras(self) -> Self:
        if self.nir1.guid is not None and self.nir1.guid == self.nir2.guid:
            raise ValueError("nir1 and nir2 have the same guid")
        return self


class RigFile(Settings):
    format_version: Literal[1] = 1
    layout: Layout = "three_cameras"  # one: nir1, with LEDs of its own
    # One camera cannot tell a person from a picture, so it accepts nobody unless this is set.
    accept_without_liveness: bool = False
    calibration: Calibration | None = None
    timing: Timing = Timing()
    devices: DeviceSettings = DeviceSettings()

    @model_validator(mode="after")
    def _v4l2_stands_alone(self) -> Self:
        nir1, nir2 = self.devices.nir1, self.devices.nir2
        if nir2.v4l2 or (nir1.v4l2 and (nir1.guid or not self.has_one_camera)):
            raise ValueError(
                "a V4L2 camera has no trigger; it can only be nir1, without a guid, with layout: one_camera"
            )
        return self

    @property
    def has_one_camera(self) -> bool:
        return self.layout == "one_camera"

    @property
    def nir_cameras(self) -> tuple[str, ...]:
        return NIR_CAMERAS[:1] if self.has_one_camera else NIR_CAMERAS

    @property
    def camera_names(self) -> tuple[str, ...]:
        return self.nir_cameras if self.has_one_camera else CAMERAS
