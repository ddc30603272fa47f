"""The fused method's pupil network."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from eyeshine.pipeline.fused.pupils import CROP_MM_PER_PX, CROP_PX
from eyeshine.pipeline.training import augment, loop
from eyeshine.pipeline.training.augment import floats, sometimes, uniform
from eyeshine.pipeline.training.layers import (
    Pointer,
    Residual,
    compressed,
    convolution,
    laplace_loss,
    standardised,
)

STEPS, BATCH = 7_000, 64


class PupilNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.features = nn.Sequential(
            convolution(4, 16),
            convolution(16, 32, 2),
            Residual(32, 1),
            convolution(32, 48, 2),
            Residual(48, 3),
        )
        self.pointer = Pointer(48, 1, CROP_PX // 4, 4)
        self.doubts = nn.Sequential(convolution(48, 32, 2), nn.Flatten(), nn.Linear(32 * 16, 2))

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """From both flashes' crops: the pupil, the logarithm of its error, the logit that it shows."""
        level = images.mean((2, 3), keepdim=True) + 1e-6
        # Glare counts little.
        relative = images / (torch.minimum(images, level).mean((2, 3), keepdim=True) + 1e-6)
        difference = compressed(8 * (relative[:, :1] - relative[:, 1:]))
        tones = compressed(3 * (relative - 1))
        features = self.features(torch.cat([tones, difference, standardised(tones[:, :1], 2)], 1))
        doubts = self.doubts(features)
        return self.pointer(features)[:, 0], doubts[:, 0], doubts[:, 1]


def fit_pupil(job: loop.Job, faces: dict[str, np.ndarray], mm_per_px: float) -> None:
    def loss() -> Tensor:
        chosen = augment.pick(np.arange(len(faces["eyes"])), BATCH)
        images, pupils = floats(faces["eyes"][chosen]), floats(faces["pupil_px"][chosen])
        visible = floats(faces["pupil_visible"][chosen])
        centres = pupils + (torch.randn(BATCH, 2) * uniform(0.8, 3, BATCH, 1)).clamp(-7, 7) / mm_per_px
        steps = CROP_MM_PER_PX / mm_per_px * uniform(0.88, 1.12, BATCH)
        pose = (steps, uniform(-0.35, 0.35, BATCH), torch.rand(BATCH) < 0.5, (CROP_PX, CROP_PX))
        crops = augment.Crops(centres, *pose)
        misregistered = augment.Crops(
            centres + torch.randn(BATCH, 2) * 0.9 * torch.rand(BATCH, 1) ** 2, *pose
        )
        pair = torch.cat([crops.cut(images[:, :1]), misregistered.cut(images[:, 1:])], 1)
        points, log_spreads, logits = network(_with_glare_and_noise(pair))
        misplaced = laplace_loss(points - crops.place(pupils[:, None])[:, 0], log_spreads[:, None]).mean(1)
        return (misplaced * visible).mean() + F.binary_cross_entropy_with_logits(logits, visible)

    torch.manual_seed(job.seed)
    network = PupilNetwork()
    loop.train(job, "pupil", network, loss, STEPS, 3e-3)
    loop.export(job, "pupil", network, (2, CROP_PX, CROP_PX))


def _with_glare_and_noise(pairs: Tensor) -> Tensor:
    """Spots like a pupil, in other places under each flash: renders alone put few of them near the iris."""
    pairs = pairs / pairs.mean((2, 3), keepdim=True).clamp(min=1)
    grid = torch.stack(torch.meshgrid(torch.arange(CROP_PX), torch.arange(CROP_PX), indexing="xy"))
    places = uniform(0, CROP_PX, BATCH, 1, 2, 1, 1) + 4 * torch.randn(BATCH, 2, 2, 1, 1)
    spots = torch.exp(-((grid - places) ** 2).sum(2) / uniform(1.5, 10, BATCH, 1, 1, 1))
    pairs = pairs + spots * torch.exp(uniform(-1, 3, BATCH, 1, 1, 1)) * sometimes(0.15, BATCH)
    pairs = torch.minimum(pairs, uniform(1.5, 12, BATCH, 1, 1, 1)) + uniform(
        0, 0.3, BATCH, 1, 1, 1
    ) * sometimes(0.3, BATCH)
    return (pairs + torch.randn_like(pairs) * 0.03 * torch.rand(BATCH, 1, 1, 1) ** 2).clamp(min=0)
