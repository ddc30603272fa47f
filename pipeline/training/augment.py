"""Random crops and the ways in which cameras differ, for batches of (count, channels, rows, columns)."""

from collections.abc import Iterable

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F


def uniform(low: float, high: float, *shape: int) -> Tensor:
    return low + (high - low) * torch.rand(*shape)


def sometimes(share: float, count: int) -> Tensor:
    """1 for a share of the images, 0 for the rest, shaped to multiply them."""
    return (torch.rand(count, 1, 1, 1) < share).float()


def pick(indices: np.ndarray, count: int) -> np.ndarray:
    return indices[torch.randint(len(indices), (count,)).numpy()]


def floats(array: np.ndarray) -> Tensor:
    return torch.from_numpy(array.astype(np.float32))


class Crops:
    """A batch of windows: their centres, source pixels to each of theirs, their turn and mirroring."""

    def __init__(
        self, centres: Tensor, steps: Tensor, angles_rad: Tensor, mirrored: Tensor, shape: tuple[int, int]
    ) -> None:
        cos, sin, flip = torch.cos(angles_rad), torch.sin(angles_rad), 1 - 2 * mirrored.float()
        self.axes = steps[:, None, None] * torch.stack([cos * flip, -sin, sin * flip, cos], 1).view(-1, 2, 2)
        self.centres, self.shape = centres, shape
        self._middle = (torch.tensor(shape[::-1]) - 1) / 2

    def cut(self, images: Tensor) -> Tensor:
        source = torch.tensor(images.shape[:1:-1])
        linear = self.axes * torch.tensor(self.shape[::-1]) / source[:, None]
        theta = torch.cat([linear, ((2 * self.centres + 1) / source - 1)[..., None]], 2)
        grid = F.affine_grid(theta, [*images.shape[:2], *self.shape], align_corners=False)
        return F.grid_sample(images, grid, padding_mode="border", align_corners=False)

    def cut_from(self, stacks: Iterable[np.ndarray]) -> Tensor:
        """As `cut`, from arrays of (channels, rows, columns), and faster where they are large."""
        matrices = torch.cat([self.axes, (self.centres - self.axes @ self._middle)[..., None]], 2).numpy()
        options = {"flags": cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR, "borderMode": cv2.BORDER_REPLICATE}
        windows = [
            [cv2.warpAffine(plane, matrix, self.shape[::-1], **options) for plane in stack]
            for stack, matrix in zip(stacks, matrices, strict=True)
        ]
        return floats(np.array(windows))

    def place(self, points: Tensor) -> Tensor:
        """Source pixels (count, points, 2) as pixels of the windows."""
        return (points - self.centres[:, None]) @ torch.linalg.inv(self.axes).mT + self._middle


def smooth_field(like: Tensor, cells: tuple[int, int]) -> Tensor:
    return F.interpolate(torch.randn(len(like), 1, *cells), like.shape[2:], mode="bilinear")


def as_other_thermal_cameras(images: Tensor) -> Tensor:
    """Unseen patterns of warmth, automatic gain with its clipping and curve, blur and noise."""
    count = len(images)
    low, high = _range(images)
    images = (images - low) / (high - low)
    warm = (2 * images - 0.8).clamp(0, 1)
    patches = smooth_field(images, (9, 9)) + 0.5 * smooth_field(images, (22, 22))
    images = images + warm * patches * uniform(0, 0.045, count, 1, 1, 1) * sometimes(0.6, count)
    floor = uniform(0, 0.7, count, 1, 1, 1) * sometimes(0.2, count) - 0.1
    ceiling = 1.0 + uniform(-0.08, 0.05, count, 1, 1, 1) + 9 * sometimes(0.88, count)
    images = torch.minimum(torch.maximum(images, floor), ceiling) - floor + 1e-3
    images = images ** torch.exp(uniform(-0.5, 0.5, count, 1, 1, 1) * sometimes(0.4, count))
    return _blurred_and_noisy(images, 0.012)


def as_other_nir_cameras(images: Tensor) -> Tensor:
    """Uneven light, smear, saturation, a tone curve, blur and noise."""
    count = len(images)
    images = images / _range(images)[1]
    light = 0.2 * smooth_field(images, (3, 3)) + 0.06 * smooth_field(images, (14, 14))
    images = images * torch.exp(light * torch.rand(count, 1, 1, 1))
    images = images + smooth_field(images, (1, 10)).clamp(min=0) * uniform(
        0, 0.5, count, 1, 1, 1
    ) * sometimes(0.12, count)
    images = torch.minimum(images, uniform(0.7, 1.2, count, 1, 1, 1) + 9 * sometimes(0.9, count)) + 1e-3
    images = images ** (1 - uniform(0, 0.55, count, 1, 1, 1) * sometimes(0.3, count))
    return _blurred_and_noisy(images, 0.025)


AS_OTHER_CAMERAS = {"thermal": as_other_thermal_cameras, "nir": as_other_nir_cameras}


def _range(images: Tensor) -> tuple[Tensor, Tensor]:
    """The image's cold or dark end, and the warm or bright end of its middle."""
    rows, columns = images.shape[2:]
    low = images[:, :, ::6, ::6].flatten(1).quantile(0.02, 1)
    high = (
        images[:, :, rows // 4 : -rows // 4 : 4, columns // 4 : -columns // 4 : 4]
        .flatten(1)
        .quantile(0.93, 1)
    )
    return low.view(-1, 1, 1, 1), torch.maximum(high, low + 20).view(-1, 1, 1, 1)


def _blurred_and_noisy(images: Tensor, most_noise: float) -> Tensor:
    count = len(images)
    for axis in (2, 3):  # apart, so that it also stands for motion; a negative share sharpens
        neighbours = (images.roll(1, axis) + images.roll(-1, axis)) / 2
        images = images + uniform(-0.3, 0.65, count, 1, 1, 1) * sometimes(0.5, count) * (neighbours - images)
    return images + torch.randn_like(images) * most_noise * torch.rand(count, 1, 1, 1) ** 2
