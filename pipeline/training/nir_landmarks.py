"""The fused method's NIR landmark network, which starts from ImageNet weights."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from eyeshine.pipeline.fused.landmarks import CROP_MM_PER_PX, CROP_PX
from eyeshine.pipeline.reference import reference_head
from eyeshine.pipeline.training import augment, loop
from eyeshine.pipeline.training.augment import floats
from eyeshine.pipeline.training.backbone import CHANNELS, Backbone
from eyeshine.pipeline.training.landmarks import FaceCrops, landmark_loss, save_landmark_model
from eyeshine.pipeline.training.layers import Pointer, convolution, local_contrast, standardised
from eyeshine.pipeline.training.restyle import Restyler

STEPS, BATCH = 15_000, 32
ROOMS_A_BATCH = 2  # of its images, which show no person at all
ROUGH_SHARE = 0.25  # of crops that are placed only as well as a detector would
# Crops are centred behind the nose. Were they placed exactly, the nose's place would give the turn away.
OFFSET_SD_MM = 7.0
TURN_WEIGHT = 0.6


class NirLandmarkNetwork(nn.Module):
    def __init__(self, points: int) -> None:
        super().__init__()
        (_, middle, coarse), self.backbone = CHANNELS, Backbone()
        self.whole = nn.Sequential(
            nn.Flatten(), nn.Linear(coarse * 9, 192), nn.BatchNorm1d(192), nn.ReLU(True)
        )
        self.context = nn.Sequential(nn.Linear(192, 32 * 36), nn.Unflatten(1, (32, 6, 6)))
        self.narrow = nn.Sequential(nn.Conv2d(middle + 32, 64, 1, bias=False), nn.BatchNorm2d(64))
        self.merge = convolution(64, 80)
        self.pointer = Pointer(80, points, CROP_PX // 8, 8)
        self.doubts = nn.Linear(192, 2 * points + 1)

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Points, the logarithms of their expected errors, and the logit of there being a face."""
        levels = standardised(images, 24)
        with loop.reduced_precision(self):
            fine, middle, coarse = self.backbone(0.7 * levels + 0.4 * local_contrast(levels, 4, 0.05))
            whole = self.whole(coarse)
            context = self.narrow(torch.cat([middle, self.context(whole)], 1))
            features = self.merge(fine + F.interpolate(context, scale_factor=2))
        doubts = self.doubts(whole.float())
        return self.pointer(features), doubts[:, 1:].unflatten(1, (-1, 2)), doubts[:, 0]


def restyled_batch(
    examples: FaceCrops, faces: dict[str, np.ndarray], restyle: Restyler
) -> tuple[Tensor, Tensor, Tensor]:
    """Images, their landmarks, and whether each is of a face."""
    chosen = augment.pick(examples.training, BATCH)
    (crops, truth), is_face = (
        examples.placed(chosen, ROUGH_SHARE, OFFSET_SD_MM),
        floats(faces["is_face"][chosen]),
    )
    layers = crops.cut_from(faces["layers"][index] for index in chosen)
    images = restyle(crops.cut(examples.images(chosen)), layers.div_(255))
    images[-ROOMS_A_BATCH:], is_face[-ROOMS_A_BATCH:] = restyle.rooms(images[-ROOMS_A_BATCH:]), 0
    return augment.as_other_nir_cameras(1000 * images), truth, is_face


def _turn_loss(errors_px: Tensor, is_face: Tensor) -> Tensor:
    """The part of the landmarks' errors that looks like a turn of the head, which the fit cannot reject."""
    mean_mm = floats(reference_head().mean_mm)
    axes_deg = torch.rad2deg(torch.linalg.pinv(mean_mm - mean_mm.mean(0)) @ errors_px * CROP_MM_PER_PX)
    return (torch.log1p(axes_deg.abs().mean((1, 2))) * is_face).mean()


def fit_nir_landmarks(
    job: loop.Job,
    faces: dict[str, np.ndarray],
    names: list[str],
    mm_per_px: float,
    views: int,
    imagenet: dict[str, Tensor],
) -> None:
    examples, restyle = FaceCrops("nir", faces, names, mm_per_px, views), Restyler(job.seed)

    def loss() -> Tensor:
        images, truth, is_face = restyled_batch(examples, faces, restyle)
        outputs = network(images)
        return landmark_loss(outputs, truth, is_face) + TURN_WEIGHT * _turn_loss(outputs[0] - truth, is_face)

    torch.manual_seed(job.seed)
    network = NirLandmarkNetwork(len(names))
    network.backbone.start_from(imagenet)
    loop.train(job, "landmarks_nir", network, loss, STEPS, 3e-3, pretrained=network.backbone)
    save_landmark_model(job, network, examples)
