"""The fused method's landmark networks, one for each band, and how their errors go together."""

import numpy as np
import torch
from scipy.spatial.transform import Rotation
from torch import Tensor, nn
from torch.nn import functional as F

from eyeshine.hardware.camera import Band
from eyeshine.hardware.face import mirror_order
from eyeshine.pipeline.fused.landmarks import CROP_MM_PER_PX, CROP_PX
from eyeshine.pipeline.training import augment, loop
from eyeshine.pipeline.training.augment import floats, uniform
from eyeshine.pipeline.training.layers import (
    Pointer,
    Residual,
    convolution,
    laplace_loss,
    local_contrast,
    standardised,
)

STEPS, BATCH = {"thermal": 13_000, "nir": 16_000}, 48
ROUGH_SHARE = {"thermal": 0.35, "nir": 0.2}  # of crops that are placed only as well as a detector would
SHRINKAGE = 0.15  # of the error covariance toward its diagonal


class LandmarkNetwork(nn.Module):
    def __init__(self, points: int) -> None:
        super().__init__()
        self.fine = nn.Sequential(
            convolution(3, 16, 2),
            convolution(16, 32, 2),
            Residual(32, 1),
            convolution(32, 64, 2),
            Residual(64, 2),
        )
        self.coarse = nn.Sequential(convolution(64, 128, 2), Residual(128, 2))
        self.whole = nn.Sequential(
            convolution(128, 96, 2), nn.Flatten(), nn.Linear(96 * 9, 192), nn.ReLU(True)
        )
        self.context = nn.Sequential(nn.Linear(192, 16 * 36), nn.Unflatten(1, (16, 6, 6)))
        self.narrow = nn.Conv2d(128 + 16, 64, 1)
        self.merge = convolution(64, 80)
        self.pointer = Pointer(80, points, CROP_PX // 8, 8)
        self.doubts = nn.Linear(192, 2 * points + 1)

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Points, the logarithms of their expected errors, and the logit of there being a face."""
        broad = standardised(images, 8)
        channels = torch.cat([broad, standardised(images, 28), local_contrast(broad, 4, 0.01)], 1)
        with loop.reduced_precision(self):
            fine = self.fine(
                channels.contiguous(memory_format=torch.channels_last) if self.training else channels
            )
            coarse = self.coarse(fine)
            whole = self.whole(coarse)
            context = self.narrow(torch.cat([coarse, self.context(whole)], 1))
            features = self.merge(fine + F.interpolate(context, scale_factor=2))
        doubts = self.doubts(whole.float())
        return self.pointer(features), doubts[:, 1:].unflatten(1, (-1, 2)), doubts[:, 0]


def fit_landmarks(
    job: loop.Job, band: Band, faces: dict[str, np.ndarray], names: list[str], mm_per_px: float
) -> None:
    training, held_out = loop.split(np.arange(len(faces[band])))
    down = Rotation.from_euler("YXZ", faces["angles_deg"], degrees=True).as_matrix()[:, :2, 1]
    upright_rad, mirror = floats(np.arctan2(-down[:, 0], down[:, 1])), mirror_order(names)
    photometry = augment.AS_OTHER_CAMERAS[band]

    def batch(chosen: np.ndarray, rough_share: float) -> tuple[Tensor, Tensor]:
        count, images = len(chosen), floats(faces[band][chosen])[:, None]
        rough, mirrored = (torch.rand(count) < rough_share).float(), torch.rand(count) < 0.5
        crops = augment.Crops(
            centres=(images.shape[2] - 1) / 2 + torch.randn(count, 2) * (3 + 8 * rough[:, None]) / mm_per_px,
            steps=CROP_MM_PER_PX / mm_per_px * torch.exp(torch.randn(count) * (0.05 + 0.07 * rough)),
            angles_rad=upright_rad[chosen] * (1 - rough) + uniform(-1, 1, count) * (0.1 + 0.15 * rough),
            mirrored=mirrored,
            shape=(CROP_PX, CROP_PX),
        )
        points = crops.place(floats(faces[f"{band}_px"][chosen]))
        return crops.cut(images), torch.where(mirrored[:, None, None], points[:, mirror], points)

    def loss() -> Tensor:
        chosen = augment.pick(training, BATCH)
        (images, truth), is_face = batch(chosen, ROUGH_SHARE[band]), floats(faces["is_face"][chosen])
        points, log_spreads, logits = network(photometry(images))
        misplaced = laplace_loss((points - truth).clamp(-200, 200), log_spreads).mean((1, 2))
        return (misplaced * is_face).mean() + 0.3 * F.binary_cross_entropy_with_logits(logits, is_face)

    torch.manual_seed(job.seed)
    network = LandmarkNetwork(len(names))
    loop.train(job, f"landmarks_{band}", network, loss, STEPS[band], 4e-3)

    torch.manual_seed(job.seed)
    errors, judged = [], np.tile(held_out[faces["is_face"][held_out]], 4)
    with torch.no_grad():
        for chosen in np.array_split(judged, len(judged) // 200 + 1):
            images, truth = batch(chosen, 0.0)
            points, log_spreads, _ = network(images)
            errors.append(((points - truth) / log_spreads.exp()).clamp(-6, 6).flatten(1).numpy())
    scaled = np.vstack(errors)
    covariance = scaled.T @ scaled / len(scaled)
    covariance = (1 - SHRINKAGE) * covariance + SHRINKAGE * np.diag(np.diag(covariance) + 1e-3)
    loop.save_arrays(job, f"landmark_errors_{band}", {"covariance": covariance.astype(np.float32)})
    loop.export(job, f"landmarks_{band}", network, (1, CROP_PX, CROP_PX))
