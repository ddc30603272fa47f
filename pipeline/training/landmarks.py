"""The landmark networks' crops and loss, and how their errors go together."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from eyeshine.hardware.camera import Band
from eyeshine.hardware.face.landmarks import mirror_order
from eyeshine.hardware.geometry import rotations_of
from eyeshine.pipeline.fused.landmarks import CROP_MM_PER_PX, CROP_PX
from eyeshine.pipeline.training import augment, loop
from eyeshine.pipeline.training.augment import floats, uniform
from eyeshine.pipeline.training.layers import laplace_loss

SHRINKAGE = 0.15  # of the error covariance toward its diagonal


class FaceCrops:
    def __init__(
        self, band: Band, faces: dict[str, np.ndarray], names: list[str], mm_per_px: float, views: int
    ) -> None:
        """`views` successive examples show the same person."""
        self.band, self._faces, self._mm_per_px, self._mirror = band, faces, mm_per_px, mirror_order(names)
        self.is_face, self.layers, self.point_count = faces["is_face"], faces["layers"], len(names)
        training, held_out = (
            each.ravel() for each in loop.split(np.arange(len(faces[band])).reshape(-1, views))
        )
        self.training, self.held_out_faces = training, held_out[faces["is_face"][held_out]]
        down = rotations_of(faces["angles_deg"]).as_matrix()[:, :2, 1]
        self._upright_rad = floats(np.arctan2(-down[:, 0], down[:, 1]))

    def images(self, chosen: np.ndarray) -> Tensor:
        return floats(self._faces[self.band][chosen])[:, None]

    def placed(
        self, chosen: np.ndarray, rough_share: float, offset_sd_mm: float = 3.0
    ) -> tuple[augment.Crops, Tensor]:
        """Random crops and the landmarks in them. A share are placed only as well as a detector would."""
        count, middle_px = len(chosen), (self._faces[self.band].shape[1] - 1) / 2
        rough, mirrored = (torch.rand(count) < rough_share).float(), torch.rand(count) < 0.5
        crops = augment.Crops(
            centres=middle_px + torch.randn(count, 2) * (offset_sd_mm + 8 * rough[:, None]) / self._mm_per_px,
            steps=CROP_MM_PER_PX / self._mm_per_px * torch.exp(torch.randn(count) * (0.05 + 0.07 * rough)),
            angles_rad=self._upright_rad[chosen] * (1 - rough) + uniform(-1, 1, count) * (0.1 + 0.15 * rough),
            mirrored=mirrored,
            shape=(CROP_PX, CROP_PX),
        )
        points = crops.place(floats(self._faces[f"{self.band}_px"][chosen]))
        return crops, torch.where(mirrored[:, None, None], points[:, self._mirror], points)


def landmark_loss(outputs: tuple[Tensor, Tensor, Tensor], truth: Tensor, is_face: Tensor) -> Tensor:
    points, log_spreads, logits = outputs
    misplaced = laplace_loss((points - truth).clamp(-200, 200), log_spreads).mean((1, 2))
    return (misplaced * is_face).mean() + 0.3 * F.binary_cross_entropy_with_logits(logits, is_face)


def save_landmark_model(job: loop.Job, network: nn.Module, examples: FaceCrops) -> None:
    """The network, and the covariance of its errors on the people who were held out."""
    torch.manual_seed(job.seed)
    errors, judged = [], np.tile(examples.held_out_faces, 4)
    with torch.no_grad():
        for chosen in np.array_split(judged, len(judged) // 200 + 1):
            crops, truth = examples.placed(chosen, 0.0)
            points, log_spreads, _ = network(crops.cut(examples.images(chosen)))
            errors.append(((points - truth) / log_spreads.exp()).clamp(-6, 6).flatten(1).numpy())
    scaled = np.vstack(errors)
    covariance = scaled.T @ scaled / len(scaled)
    covariance = (1 - SHRINKAGE) * covariance + SHRINKAGE * np.diag(np.diag(covariance) + 1e-3)
    loop.save_arrays(job, f"landmark_errors_{examples.band}", {"covariance": covariance.astype(np.float32)})
    loop.export(job, f"landmarks_{examples.band}", network, (1, CROP_PX, CROP_PX))
