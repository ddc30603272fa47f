"""The fused method's thermal landmark network, which is trained from scratch."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from eyeshine.pipeline.fused.landmarks import CROP_PX
from eyeshine.pipeline.training import augment, loop
from eyeshine.pipeline.training.augment import floats
from eyeshine.pipeline.training.landmarks import FaceCrops, landmark_loss, save_landmark_model
from eyeshine.pipeline.training.layers import Pointer, Residual, convolution, local_contrast, standardised

STEPS, BATCH = 13_000, 48
ROUGH_SHARE = 0.35  # of crops that are placed only as well as a detector would


class ThermalLandmarkNetwork(nn.Module):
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


def fit_thermal_landmarks(
    job: loop.Job, faces: dict[str, np.ndarray], names: list[str], mm_per_px: float
) -> None:
    examples = FaceCrops("thermal", faces, names, mm_per_px)

    def loss() -> Tensor:
        chosen = augment.pick(examples.training, BATCH)
        crops, truth = examples.placed(chosen, ROUGH_SHARE)
        images = augment.as_other_thermal_cameras(crops.cut(examples.images(chosen)))
        return landmark_loss(network(images), truth, floats(faces["is_face"][chosen]))

    torch.manual_seed(job.seed)
    network = ThermalLandmarkNetwork(len(names))
    loop.train(job, "landmarks_thermal", network, loss, STEPS, 4e-3)
    save_landmark_model(job, network, examples)
