"""A camera: its image, its lens and its place in the rig, in OpenCV's conventions."""

from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, SerializerFunctionWrapHandler, model_serializer, model_validator

from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.lenses import LENS_TERMS, Lens, LensKind, lens_of
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.documents import Settings

MAX_SIDE_PX = 4096

Band = Literal["nir", "thermal"]


class Camera(Settings):
    band: Band = "nir"
    width_px: int = Field(ge=1, le=MAX_SIDE_PX)
    height_px: int = Field(ge=1, le=MAX_SIDE_PX)
    fx_px: float = Field(gt=0)
    fy_px: float = Field(gt=0)
    cx_px: float
    cy_px: float
    lens: LensKind = "pinhole"
    k1: float = 0.0
    k2: float = 0.0
    p1: float = 0.0
    p2: float = 0.0
    k3: float = 0.0
    k4: float = 0.0
    k5: float = 0.0
    k6: float = 0.0
    # camera_from_rig, as OpenCV's stereo calibration gives it. The translation is not the camera's position.
    rotation_rad: tuple[float, float, float] = (0.0, 0.0, 0.0)
    translation_mm: tuple[float, float, float] = (0.0, 0.0, 0.0)

    @model_validator(mode="after")
    def _lens_is_sound(self) -> Self:
        for term in self._absent_terms:
            if getattr(self, term):
                owners = " or ".join(kind for kind, terms in LENS_TERMS.items() if term in terms)
                raise ValueError(f"a {self.lens} lens has no {term}, which belongs to lens: {owners}")
        corners = np.array([[0, 0], [self.width_px - 1, self.height_px - 1]])
        reach = np.hypot(*np.abs((corners - self.principal_px) / self.focal_px).max(0))
        if not self._lens_model.is_one_to_one(reach):
            radial = ", ".join(term for term in self.distortion if term.startswith("k"))
            fault = "folds back or has a pole" if self.lens == "rational" else "folds back"
            raise ValueError(f"the distortion {radial} {fault} inside the image")
        return self

    @model_serializer(mode="wrap")
    def _without_needless_keys(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        defaults = [key for key in ("band", "lens") if getattr(self, key) == Camera.model_fields[key].default]
        needless = {*defaults, *self._absent_terms}
        return {key: value for key, value in serialize(self).items() if key not in needless}

    def changed(self, **fields: object) -> "Camera":
        """A copy that is not validated again, for cameras derived from a valid one."""
        current = {name: getattr(self, name) for name in type(self).model_fields}
        return self.model_construct(None, **(current | fields))

    def mounted(self, camera_from_rig: Transform) -> "Camera":
        rotation, translation = camera_from_rig.as_rotvec().tolist(), camera_from_rig.translation_mm.tolist()
        return self.changed(rotation_rad=tuple(rotation), translation_mm=tuple(translation))

    def as_opencv(self) -> tuple[Array, Array]:
        """The camera matrix and the distortion coefficients. A fisheye's are for `cv2.fisheye`."""
        matrix = np.array([[self.fx_px, 0, self.cx_px], [0, self.fy_px, self.cy_px], [0, 0, 1]])
        return matrix, np.array([list(self.distortion.values())])

    @property
    def distortion(self) -> dict[str, float]:
        """The terms that the lens has, in OpenCV's order."""
        return {term: getattr(self, term) for term in LENS_TERMS[self.lens]}

    @cached_property
    def camera_from_rig(self) -> Transform:
        return Transform.from_rotvec(self.rotation_rad, self.translation_mm)

    @cached_property
    def rig_from_camera(self) -> Transform:
        return self.camera_from_rig.inverse()

    @property
    def centre_mm(self) -> Array:
        return self.rig_from_camera.translation_mm.copy()

    @property
    def focal_px(self) -> Array:
        return np.array([self.fx_px, self.fy_px])

    @property
    def principal_px(self) -> Array:
        return np.array([self.cx_px, self.cy_px])

    @property
    def shape(self) -> tuple[int, int]:
        return self.height_px, self.width_px

    @property
    def field_deg(self) -> tuple[float, float]:
        """The angles of view across and down the image."""
        right, bottom = self.width_px - 0.5, self.height_px - 0.5
        edges = [[-0.5, self.cy_px], [right, self.cy_px], [self.cx_px, -0.5], [self.cx_px, bottom]]
        off_axis_deg = np.degrees(
            np.arccos(np.clip(self.rays(edges) @ self.camera_from_rig.rotation[2], -1, 1))
        )
        return float(off_axis_deg[:2].sum()), float(off_axis_deg[2:].sum())

    def project(self, points_mm: ArrayLike) -> Array:
        """Pixels (..., 2) of points (..., 3) in the rig frame."""
        return self.project_local(self.camera_from_rig.apply(points_mm))

    def project_local(self, local_points_mm: ArrayLike) -> Array:
        """Pixels (..., 2) of points (..., 3) in the camera's frame."""
        return np.stack(self._to_pixels(*self._lens_model.project(np.asarray(local_points_mm))), -1)

    def jacobian(self, local_points_mm: ArrayLike) -> Array:
        """The derivative (..., 2, 3) of the pixel by the point in the camera's frame, in px/mm."""
        return self.focal_px[:, None] * self._lens_model.jacobian(np.asarray(local_points_mm, float))

    def project_or_nan(self, points_mm: ArrayLike) -> Array:
        """As `project`, with NaN for points outside the lens's field."""
        local = self.camera_from_rig.apply(points_mm)
        with np.errstate(all="ignore"):  # points beside the camera have no pixel
            return np.where(self._lens_model.admits(local)[..., None], self.project_local(local), np.nan)

    def sees(self, points_mm: ArrayLike, margin_px: float = 0.0) -> Array:
        """Whether points are within the lens's field and at least a margin inside the image."""
        pixels, limit = (
            self.project_or_nan(points_mm),
            np.array([self.width_px, self.height_px]) - 0.5 - margin_px,
        )
        return ((pixels >= margin_px - 0.5) & (pixels <= limit)).all(-1)

    def in_field(self, pixels: ArrayLike) -> Array:
        """Whether pixels (..., 2) look at most 85° off axis. The corners of a fisheye's image may not."""
        x, y = self._from_pixels(pixels)
        return x * x + y * y <= self._lens_model.field_radius**2

    def distort(self, plane: Array) -> Array:
        """Pixels of points (..., 2) on the ideal image plane z = 1."""
        return np.stack(self.distort_xy(plane[..., 0], plane[..., 1]), -1)

    def distort_xy(self, x: Array, y: Array) -> tuple[Array, Array]:
        return self._to_pixels(*self._lens_model.bend(x, y))

    def undistort(self, pixels: ArrayLike) -> Array:
        """The inverse of `distort`. It is finite for pixels outside the field too."""
        return np.stack(self._lens_model.unbend(*self._from_pixels(pixels)), -1)

    def rays(self, pixels: ArrayLike) -> Array:
        """Unit directions (..., 3) through pixels, in the rig frame. A fisheye's may point behind it."""
        return self._lens_model.directions(*self._from_pixels(pixels)) @ self.camera_from_rig.rotation

    def window(
        self, left_px: float, top_px: float, width_px: int, height_px: int, zoom: float = 1
    ) -> "Camera":
        """The camera whose image starts at a pixel of this one, with pixels `zoom` times finer."""
        return self.changed(
            width_px=width_px,
            height_px=height_px,
            fx_px=self.fx_px * zoom,
            fy_px=self.fy_px * zoom,
            cx_px=(self.cx_px - left_px + 0.5) * zoom - 0.5,
            cy_px=(self.cy_px - top_px + 0.5) * zoom - 0.5,
        )

    @cached_property
    def _lens_model(self) -> Lens:
        return lens_of(self.lens, tuple(map(float, self.distortion.values())))

    @property
    def _absent_terms(self) -> list[str]:
        return [term for term in LENS_TERMS["rational"] if term not in LENS_TERMS[self.lens]]

    def _to_pixels(self, bent_x: Array, bent_y: Array) -> tuple[Array, Array]:
        return bent_x * self.fx_px + self.cx_px, bent_y * self.fy_px + self.cy_px

    def _from_pixels(self, pixels: ArrayLike) -> tuple[Array, Array]:
        bent = (np.asarray(pixels, float) - self.principal_px) / self.focal_px
        return bent[..., 0], bent[..., 1]
