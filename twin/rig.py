"""The simulated rig as plain data. The defaults are the paper's rig; docs/twin.md says which are assumed."""

from functools import cached_property
from typing import Literal

import numpy as np
from pydantic import Field, field_validator

from eyeshine.hardware.calibration import CAMERAS, PAPER_CALIBRATION, Calibration
from eyeshine.hardware.camera import MAX_SIDE_PX, Camera
from eyeshine.hardware.documents import Settings
from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.rig_file import RigFile
from eyeshine.hardware.support.arrays import Array
from eyeshine.twin.rendering.lens_flaws import FlawedCamera, as_modelled
from eyeshine.twin.rendering.spectra import Filter

PAPER_RESIDUALS_PX = {
    "nir1": 0.19,
    "nir2": 0.19,
    "thermal": 0.28,
}  # Table 2; camera 1 is assumed like camera 2
TRANSFER_S = 0.030  # of a Mono8 frame over FireWire at 30 fps
UNMODELLED_PX = 0.12  # RMS of the distortion that the lens model lacks (assumed)
MAX_FOCAL_PX = 20_000


class Lamps(Settings):
    wavelength_nm: Literal[850, 940] = 940
    ring_radius_mm: float = Field(default=15.0, ge=3, le=200)
    ring_leds: int = Field(default=48, ge=1, le=500)
    off_axis_mm: float = Field(default=80.0, ge=-1000, le=1000)  # above each lens
    off_axis_leds: int = Field(default=60, ge=1, le=500)
    led_mw_per_sr: float = Field(default=20.0, ge=0, le=5000)
    half_angle_deg: float = Field(default=25.0, ge=5, le=80)


class Relays(Settings):
    delay_s: float = Field(default=0.018, ge=0, le=0.5)
    release_s: float = Field(default=0.012, ge=0, le=0.5)
    jitter_s: float = Field(default=0.001, ge=0, le=0.1)
    bounce_s: float = Field(default=0.003, ge=0, le=0.1)
    swapped: bool = False  # miswired: each relay drives the other lamps


class Imager(Settings):
    """Overrides of the calibrated lens and array, for trying a design."""

    focal_px: float | None = Field(default=None, ge=50, le=MAX_FOCAL_PX)
    width_px: int | None = Field(default=None, ge=64, le=MAX_SIDE_PX // 2)
    height_px: int | None = Field(default=None, ge=64, le=MAX_SIDE_PX // 2)
    blur_px: float = Field(default=0.7, ge=0, le=10)
    drop_rate: float = Field(default=0.0, ge=0, le=1)

    def applied_to(self, camera: Camera) -> Camera:
        width, height = self.width_px or camera.width_px, self.height_px or camera.height_px
        zoom = (self.focal_px or camera.fx_px) / camera.fx_px
        # Distortion keeps its shape across the image, so that a wider lens does not fold back.
        stretch = zoom * np.hypot(*camera.shape) / np.hypot(width, height)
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


class NirSensor(Imager):
    """A linear CCD after EMVA 1288, with values near the Sony ICX424's."""

    bits: Literal[8, 12] = 8
    quantum_efficiency: float | None = Field(default=None, gt=0, le=1)  # 0.03 at 940 nm, 0.09 at 850 nm
    filter: Filter = "bandpass"
    f_number: float = Field(default=1.4, ge=0.7, le=22)
    pitch_um: float = Field(default=7.4, ge=0.5, le=50)
    full_well_e: float = Field(default=15_000.0, ge=100, le=1e8)
    read_noise_e: float = Field(default=14.0, ge=0, le=1e5)
    shot_noise: bool = True
    gain_pattern: float = Field(default=0.007, ge=0, le=0.2)
    dark_pattern_e: float = Field(default=3.0, ge=0, le=1e5)
    smear: float = Field(default=3e-5, ge=0, le=1e-2)
    skew_s: float = Field(default=0.0002, ge=0, le=0.1)  # camera 2 after camera 1


class ThermalSensor(Imager):
    netd_k: float = Field(default=0.072, ge=0.005, le=5)
    fixed_pattern: float = Field(default=1.0, ge=0, le=20)  # 1 is just after a shutter calibration
    shading_k: float = Field(default=0.3, ge=-5, le=5)
    rate_hz: float = Field(default=30.0, ge=2, le=240)
    time_constant_s: float = Field(default=0.012, ge=0, le=0.2)
    latency_s: float = Field(default=0.0, ge=0, le=0.5)  # stamps are this much late
    shutter_at_s: float | None = Field(default=None, ge=-10, le=1e6)  # the video freezes for a calibration
    shutter_duration_s: float = Field(default=0.4, ge=0, le=10)
    mirrored: bool = False


class CalibrationError(Settings):
    """How the calibration that the pipeline believes differs from the true one."""

    scale: float = Field(default=1.0, ge=0, le=100)  # 1 displaces points by the paper's residuals; 0 is exact
    baseline_mm: float = Field(default=0.0, ge=-50, le=200)
    drift_deg: float = Field(
        default=0.0, ge=0, le=10
    )  # a NIR camera has turned this far, about a random axis
    drift_camera: Literal["nir1", "nir2"] = "nir2"
    thermal_drift_deg: float = Field(default=0.0, ge=0, le=10)
    size: float = Field(default=1.0, ge=0.1, le=10)  # every translation is this many times the true one


class Faults(Settings):
    """Cameras that go on sending frames, but not of the scene as it is."""

    dead_camera: Literal["nir1", "nir2"] | None = None  # no light reaches it
    stale_camera: Literal["nir1", "nir2", "thermal"] | None = None
    stale_s: float = Field(default=0.5, gt=0, le=1000)  # how much older than their stamps its frames are


class Rig(RigFile):
    """A rig file with what only the twin reads, so that one file serves both back ends."""

    baseline_mm: float | None = Field(default=None, ge=65, le=1000)
    lamps: Lamps = Lamps()
    relays: Relays = Relays()
    nir: NirSensor = NirSensor()
    thermal: ThermalSensor = ThermalSensor()
    calibration_error: CalibrationError = CalibrationError()
    faults: Faults = Faults()

    @field_validator("calibration")
    @classmethod
    def _can_be_rendered(cls, calibration: Calibration | None) -> Calibration | None:
        for name in CAMERAS:
            if calibration and calibration[name].focal_px.max() > MAX_FOCAL_PX:
                raise ValueError(f"{name}: a focal length may be at most {MAX_FOCAL_PX:,} px")
        return calibration

    @cached_property
    def cameras(self) -> Calibration:
        """The true calibration."""
        base = self.calibration or PAPER_CALIBRATION
        spread = (self.baseline_mm or base.baseline_mm) / base.baseline_mm
        imagers = {"nir1": self.nir, "nir2": self.nir, "thermal": self.thermal}
        cameras = {name: _spread(imager.applied_to(base[name]), spread) for name, imager in imagers.items()}
        ripple_px = UNMODELLED_PX * self.calibration_error.scale
        return base.model_copy(
            update={name: FlawedCamera.of(cameras[name], name, ripple_px) for name in cameras}
        )

    def believed_calibration(self, rng: np.random.Generator) -> Calibration:
        error, true = self.calibration_error, self.cameras
        drifts_deg, believed = {error.drift_camera: error.drift_deg, "thermal": error.thermal_drift_deg}, {}
        for name, residual_px in PAPER_RESIDUALS_PX.items():
            camera = _miscalibrated(as_modelled(true[name]), error.scale * residual_px, rng)
            believed[name] = _spread(_turned(camera, drifts_deg.get(name, 0.0), rng), error.size)
        believed["nir2"] = _spread(believed["nir2"], 1 + error.baseline_mm / true.baseline_mm)
        return true.model_copy(update=believed)

    @property
    def least_interval_s(self) -> float:
        """Between two captures without a flash."""
        return self.timing.exposure_s + TRANSFER_S if self.has_one_camera else 1 / self.thermal.rate_hz

    def lag_s(self, camera: str) -> float:
        return self.faults.stale_s if camera == self.faults.stale_camera else 0.0


def _spread(camera: Camera, factor: float) -> Camera:
    return camera.changed(translation_mm=tuple(factor * value for value in camera.translation_mm))


def _turned(camera: Camera, angle_deg: float, rng: np.random.Generator) -> Camera:
    axis = rng.normal(size=3)
    turn = Transform.from_rotvec(axis / np.linalg.norm(axis) * np.radians(angle_deg))
    return camera.mounted(turn @ camera.camera_from_rig)


def _miscalibrated(camera: Camera, rms_px: float, rng: np.random.Generator) -> Camera:
    """A random error in every parameter, sized to move points 0.6 to 1.5 m away by `rms_px`."""
    draw = rng.normal(size=10)

    def displaced(size: float) -> Camera:
        step: Array = draw * size
        return camera.changed(
            fx_px=camera.fx_px * (1 + 5e-4 * step[0]),
            fy_px=camera.fy_px * (1 + 5e-4 * step[0]),
            cx_px=camera.cx_px + 0.1 * step[1],
            cy_px=camera.cy_px + 0.1 * step[2],
            k1=camera.k1 + 3e-3 * step[3],
            rotation_rad=tuple((camera.rotation_rad + 1e-4 * step[4:7]).tolist()),
            translation_mm=tuple((camera.translation_mm + 0.1 * step[7:]).tolist()),
        )

    pixels = rng.uniform((0, 0), (camera.width_px, camera.height_px), (200, 2))
    points = camera.centre_mm + camera.rays(pixels) * rng.uniform(600, 1500, (200, 1))
    unit_rms_px = np.sqrt(((displaced(1).project(points) - pixels) ** 2).sum(1).mean())
    return displaced(rms_px / unit_rms_px)
