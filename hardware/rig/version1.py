"""Version 1 of the rig file, which held the settings of the paper's rig, and its migration."""

from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from eyeshine.hardware.calibration import VERSION_1_BANDS, Calibration
from eyeshine.hardware.camera import MAX_SIDE_PX, Camera
from eyeshine.hardware.rig.cameras import (
    MAX_EXPOSURE_S,
    MIN_EXPOSURE_S,
    Filter,
    QuantumEfficiency,
    RigCamera,
    geometry_keys,
)
from eyeshine.hardware.rig.drivers import Guid, TamariskSettings
from eyeshine.hardware.rig.timing import Relays, Timing
from eyeshine.hardware.support.documents import Settings


class _Timing(Timing):
    exposure_s: float = Field(default=0.005, ge=MIN_EXPOSURE_S, le=MAX_EXPOSURE_S)
    max_pair_s: float = Field(default=0.070, ge=1e-4, le=2)


class _Lamps(Settings):
    wavelength_nm: Literal[850, 940] = 940
    ring_radius_mm: float = Field(default=15.0, ge=3, le=200)
    ring_leds: int = Field(default=48, ge=1, le=500)
    off_axis_mm: float = Field(default=80.0, ge=-1000, le=1000)
    off_axis_leds: int = Field(default=60, ge=1, le=500)
    led_mw_per_sr: float = Field(default=20.0, ge=0, le=5000)
    half_angle_deg: float = Field(default=25.0, ge=5, le=80)


class _Imager(Settings):
    focal_px: float | None = Field(default=None, ge=50, le=20_000)
    width_px: int | None = Field(default=None, ge=64, le=MAX_SIDE_PX // 2)
    height_px: int | None = Field(default=None, ge=64, le=MAX_SIDE_PX // 2)
    blur_px: float = Field(default=0.7, ge=0, le=10)
    drop_rate: float = Field(default=0.0, ge=0, le=1)

    def applied_to(self, camera: Camera) -> Camera:
        width, height = self.width_px or camera.width_px, self.height_px or camera.height_px
        zoom = (self.focal_px or camera.fx_px) / camera.fx_px
        # Distortion keeps its shape across the image, so that a wider lens does not fold back.
        stretch = float(zoom * np.hypot(*camera.shape) / np.hypot(width, height))
        return camera.changed(
            width_px=width,
            height_px=height,
            fx_px=camera.fx_px * zoom,
            fy_px=camera.fy_px * zoom,
            cx_px=camera.cx_px * (width / camera.width_px),
            cy_px=camera.cy_px * (height / camera.height_px),
            k1=camera.k1 * stretch**2,
            k2=camera.k2 * stretch**4,
            k3=camera.k3 * stretch**6,
        )

    def sensor_keys(self, *others: str) -> dict[str, Any]:
        return self.model_dump(exclude={*_Imager.model_fields, *others} - {"blur_px"})


class _Nir(_Imager):
    bits: Literal[8, 12] = 8
    quantum_efficiency: QuantumEfficiency = None
    filter: Filter = "bandpass"
    f_number: float = Field(default=1.4, ge=0.7, le=22)
    pitch_um: float = Field(default=7.4, ge=0.5, le=50)
    full_well_e: float = Field(default=15_000.0, ge=100, le=1e8)
    read_noise_e: float = Field(default=14.0, ge=0, le=1e5)
    shot_noise: bool = True
    gain_pattern: float = Field(default=0.007, ge=0, le=0.2)
    dark_pattern_e: float = Field(default=3.0, ge=0, le=1e5)
    smear: float = Field(default=3e-5, ge=0, le=1e-2)
    skew_s: float = Field(default=0.0002, ge=0, le=0.1)


class _Thermal(_Imager):
    netd_k: float = Field(default=0.072, ge=0.005, le=5)
    fixed_pattern: float = Field(default=1.0, ge=0, le=20)
    shading_k: float = Field(default=0.3, ge=-5, le=5)
    rate_hz: float = Field(default=30.0, ge=2, le=240)
    time_constant_s: float = Field(default=0.012, ge=0, le=0.2)
    latency_s: float = Field(default=0.0, ge=0, le=0.5)
    shutter_at_s: float | None = Field(default=None, ge=-10, le=1e6)
    shutter_duration_s: float = Field(default=0.4, ge=0, le=10)
    mirrored: bool = False


class _CalibrationError(Settings):
    scale: float = Field(default=1.0, ge=0, le=100)
    baseline_mm: float = Field(default=0.0, ge=-50, le=200)
    drift_deg: float = Field(default=0.0, ge=0, le=10)
    thermal_drift_deg: float = Field(default=0.0, ge=0, le=10)


class _NirDevice(Settings):
    guid: Guid | None = None
    gain_db: float = Field(default=0.0, ge=-10, le=40)
    v4l2: str | None = None


class _ThermalDevice(TamariskSettings):
    width_px: int = Field(default=640, ge=16, le=2048)
    height_px: int = Field(default=480, ge=16, le=2048)
    rate_hz: float = Field(default=30.0, ge=2, le=500)


class _Phidget(Settings):
    serial_number: int | None = Field(default=None, gt=0, lt=2**31)
    face_channel: int = Field(default=0, ge=0, le=7)
    eye_channel: int = Field(default=1, ge=0, le=7)

    @model_validator(mode="after")
    def _has_two_channels(self) -> Self:
        if self.face_channel == self.eye_channel:
            raise ValueError("face_channel and eye_channel are the same")
        return self


class _Devices(Settings):
    nir1: _NirDevice = _NirDevice()
    nir2: _NirDevice = _NirDevice()
    thermal: _ThermalDevice = _ThermalDevice()
    phidget: _Phidget = _Phidget()
    libdc1394: str | None = None
    reconnect_s: float = Field(default=10.0, ge=0, le=3600)

    @model_validator(mode="after")
    def _has_two_cameras(self) -> Self:
        if self.nir1.guid is not None and self.nir1.guid == self.nir2.guid:
            raise ValueError("nir1 and nir2 have the same guid")
        return self

    def of_nir(self, name: str) -> dict[str, Any]:
        own: _NirDevice = getattr(self, name)
        if own.v4l2:
            return {"driver": "v4l2", "path": own.v4l2, "own_exposure": True, "nearest_mode": True}
        return {"driver": "flea2", "guid": own.guid, "gain_db": own.gain_db, "libdc1394": self.libdc1394}


class RigVersion1(Settings):
    format_version: Literal[1] = 1
    layout: Literal["three_cameras", "one_camera"] = "three_cameras"
    calibration: Calibration | None = None
    baseline_mm: float | None = Field(default=None, ge=65, le=1000)
    lamps: _Lamps = _Lamps()
    relays: Relays = Relays()
    nir: _Nir = _Nir()
    thermal: _Thermal = _Thermal()
    timing: _Timing = _Timing()
    calibration_error: _CalibrationError = _CalibrationError()
    devices: _Devices = _Devices()
    accept_without_liveness: bool = False
    measured_irradiance_w_per_m2: float | None = Field(default=None, gt=0)

    @staticmethod
    def can_take(calibration: Calibration) -> bool:
        return {name: camera.band for name, camera in calibration.cameras.items()} == VERSION_1_BANDS

    @field_validator("calibration")
    @classmethod
    def _is_of_the_papers_cameras(cls, calibration: Calibration | None) -> Calibration | None:
        if calibration and not cls.can_take(calibration):
            raise ValueError(
                f"must have the cameras {', '.join(VERSION_1_BANDS)}; others need format_version 2"
            )
        return calibration

    @model_validator(mode="after")
    def _v4l2_stands_alone(self) -> Self:
        nir1, nir2 = self.devices.nir1, self.devices.nir2
        if nir2.v4l2 or (nir1.v4l2 and (nir1.guid or self.layout != "one_camera")):
            raise ValueError(
                "a V4L2 camera has no trigger; it can only be nir1, without a guid, with layout: one_camera"
            )
        return self

    def migrated(self, paper: dict[str, Any], simulated: bool) -> dict[str, Any]:
        """As the keys of version 2. The lenses and the baseline to try were for the twin alone."""
        is_alone = self.layout == "one_camera"
        names = ["nir1"] if is_alone else list(VERSION_1_BANDS)
        base = self.calibration or Calibration.of(
            {name: RigCamera(**keys).geometry for name, keys in paper["cameras"].items()}
        )
        baseline_mm = float(np.linalg.norm(base["nir1"].centre_mm - base["nir2"].centre_mm))
        cameras = {}
        for name in names:
            camera = base[name]
            if simulated:
                camera = (self.nir if camera.band == "nir" else self.thermal).applied_to(camera)
                spread = (self.baseline_mm or baseline_mm) / baseline_mm
                camera = camera.changed(
                    translation_mm=tuple(spread * value for value in camera.translation_mm)
                )
            cameras[name] = geometry_keys(camera) | (
                self._nir_keys(name) if camera.band == "nir" else self._thermal_keys()
            )
        is_measured = self.calibration is not None and not is_alone
        if not simulated:  # the real cameras had settings of their own
            for name in cameras.keys() - {"thermal"}:
                cameras[name]["bits"] = 8
            if not is_alone:
                video = self.devices.thermal
                if base["thermal"].shape != (video.height_px, video.width_px):
                    size = _Imager.model_construct(width_px=video.width_px, height_px=video.height_px)
                    cameras["thermal"] |= geometry_keys(size.applied_to(base["thermal"]))
                    is_measured = False
                cameras["thermal"]["rate_hz"] = video.rate_hz
        steps = (
            [{"name": "face"}] if is_alone else [{"name": name, "lights": [name]} for name in ("face", "eye")]
        )
        return {
            "cameras": cameras,
            "lights": self._lights([name for name in names if name != "thermal"]),
            "pattern": steps,
            "working_distance_mm": paper["working_distance_mm"],
            "geometry": "measured" if is_measured else "assumed",
            "timing": self.timing.model_dump(exclude={"exposure_s"}),
            "reconnect_s": self.devices.reconnect_s,
            "accept_without_liveness": self.accept_without_liveness,
            "measured_irradiance_w_per_m2": self.measured_irradiance_w_per_m2,
            "relays": self.relays,
            "calibration_error": {"scale": self.calibration_error.scale},
        }

    def _nir_keys(self, name: str) -> dict[str, Any]:
        nir, error, is_second = self.nir, self.calibration_error, name == "nir2"
        sensor = nir.sensor_keys("bits") | {
            "response": "ccd",
            "skew_s": nir.skew_s if is_second else 0.0,
            "transfer_s": 0.03,
        }
        faults = {"knocked_deg": error.drift_deg, "misplaced_mm": error.baseline_mm} if is_second else {}
        return {
            "bits": nir.bits,
            "rate_hz": min(30.0, 1 / self.timing.exposure_s),
            "exposure_s": self.timing.exposure_s,
            "sensor": sensor,
            "faults": faults | {"drop_rate": nir.drop_rate},
            "device": self.devices.of_nir(name),
        }

    def _thermal_keys(self) -> dict[str, Any]:
        thermal = self.thermal
        faults = {
            "drop_rate": thermal.drop_rate,
            "mirrored": thermal.mirrored,
            "freeze_at_s": thermal.shutter_at_s,
            "freeze_s": thermal.shutter_duration_s,
            "knocked_deg": self.calibration_error.thermal_drift_deg,
        }
        sensor = thermal.sensor_keys("rate_hz", "shutter_at_s", "shutter_duration_s", "mirrored")
        return {
            "rate_hz": thermal.rate_hz,
            "sensor": sensor,
            "faults": faults,
            "device": self.devices.thermal.model_dump(include={*TamariskSettings.model_fields}),
        }

    def _lights(self, cameras: list[str]) -> dict[str, Any]:
        lamps, phidget = self.lamps, self.devices.phidget
        shared = lamps.model_dump(include={"wavelength_nm", "led_mw_per_sr", "half_angle_deg"}) | {
            "at": cameras
        }
        ring = shared | {"shape": "ring", "leds": lamps.ring_leds, "radius_mm": lamps.ring_radius_mm}
        if self.layout == "one_camera":
            return {"ring": ring}
        board = shared | {"shape": "board", "leds": lamps.off_axis_leds, "radius_mm": 25}
        board["offset_mm"] = (0, -lamps.off_axis_mm, 0)
        return {
            name: keys
            | {"switching": "relay", "device": {"serial_number": phidget.serial_number, "channel": channel}}
            for name, keys, channel in (
                ("face", board, phidget.face_channel),
                ("eye", ring, phidget.eye_channel),
            )
        }
