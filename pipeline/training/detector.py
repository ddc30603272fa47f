"""The fused method's face detector for either band: a heat map of face centres, with offsets and scale."""

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from eyeshine.hardware.camera import Band
from eyeshine.pipeline.fused.detector import INPUT_SHAPE, STRIDE_PX, TYPICAL_PX_PER_MM
from eyeshine.pipeline.training import augment, loop
from eyeshine.pipeline.training.augment import floats, uniform
from eyeshine.pipeline.training.layers import Residual, convolution, local_contrast

STEPS, BATCH = {"thermal": 6_000, "nir": 4_000}, 24
PEAK_SD_MM = 28.0
_TRAINING_SHAPE = (96, 96)


class DetectorNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(convolution(2, 16, 2), convolution(16, 32, 2))
        self.middle = nn.Sequential(convolution(32, 48, 2), Residual(48, 1))
        self.coarse = nn.Sequential(convolution(48, 64, 2), Residual(64, 2), nn.Conv2d(64, 48, 1))
        self.merge = convolution(48, 32)
        self.last = convolution(32, 32)
        self.head = nn.Conv2d(32, 4, 1)
        self.head.bias = nn.Parameter(torch.tensor([-4.0, 0, 0, 0]))

    def forward(self, images: Tensor) -> Tensor:
        images = images - images.mean((2, 3), keepdim=True)
        images = images / (images.abs().mean((2, 3), keepdim=True) + 1e-6)
        channels = torch.cat([local_contrast(images, 2, 0.02), local_contrast(images, 8, 0.02)], 1)
        with loop.reduced_precision(self):
            fine = self.fine(
                channels.contiguous(memory_format=torch.channels_last) if self.training else channels
            )
            middle = self.middle(fine)
            middle = self.merge(middle + F.interpolate(self.coarse(middle), scale_factor=2))
            features = self.last(fine + F.interpolate(middle, scale_factor=2))
        return self.head(features.float())


def fit_detector(job: loop.Job, band: Band, rooms: dict[str, np.ndarray]) -> nn.Module:
    rows, columns = (torch.arange(size // STRIDE_PX) for size in _TRAINING_SHAPE)
    cells = torch.stack(torch.meshgrid(columns, rows, indexing="xy"))

    def loss() -> Tensor:
        chosen = augment.pick(np.arange(len(rooms[band])), BATCH)
        images, faces = floats(rooms[band][chosen])[:, None], floats(rooms["faces"][chosen])
        steps = torch.exp(uniform(-0.5, 0.3, BATCH))
        centres = uniform(0.25, 0.75, BATCH, 2) * torch.tensor(images.shape[:1:-1])
        crops = augment.Crops(
            centres, steps, uniform(-0.15, 0.15, BATCH), torch.rand(BATCH) < 0.5, _TRAINING_SHAPE
        )
        places = ((crops.place(faces[..., :2]) + 0.5) / STRIDE_PX - 0.5).nan_to_num(-1000)
        scales = (faces[..., 2] / steps[:, None]).nan_to_num(TYPICAL_PX_PER_MM)
        offsets = places[..., None, None] - cells
        spreads = (PEAK_SD_MM * scales / STRIDE_PX).clamp(min=0.7)[..., None, None]
        heat, nearest = torch.exp(-(offsets**2).sum(2) / (2 * spreads**2)).max(1)
        offset = offsets.gather(1, nearest[:, None, None].expand(-1, 1, 2, -1, -1))[:, 0]
        log_scale = torch.log(scales / TYPICAL_PX_PER_MM).gather(1, nearest.flatten(1)).view_as(heat)

        output = network(augment.AS_OTHER_CAMERAS[band](crops.cut(images)))
        focus = (output[:, 0].sigmoid() - heat) ** 2
        found = (F.binary_cross_entropy_with_logits(output[:, 0], heat, reduction="none") * focus).sum()
        misplaced = (output[:, 1:3] - offset).abs().sum(1) * 0.3 + 2 * (output[:, 3] - log_scale).abs()
        weights = heat * (heat > 0.3)
        return found / BATCH + (misplaced * weights).sum() / (weights.sum() + 1)

    torch.manual_seed(job.seed)
    network = DetectorNetwork()
    loop.train(job, f"detector_{band}", network, loss, STEPS[band], 4e-3)
    loop.export(job, f"detector_{band}", network, (1, *INPUT_SHAPE))
    return network


def halved(rooms: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The NIR rooms are rendered at twice the detector's size, for the cascades."""
    images = np.array(
        [cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) for image in rooms["nir"]]
    )
    return {"nir": images, "faces": rooms["faces"] / 2 - (0.25, 0.25, 0, 0)}
