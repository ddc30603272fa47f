"""The fused method's landmark network. In NIR it starts from ImageNet weights, and in thermal from NIR's."""

from copy import deepcopy
from dataclasses import replace

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from eyeshine.hardware.camera import Band
from eyeshine.pipeline.fused.landmarks import CROP_MM_PER_PX, CROP_PX
from eyeshine.pipeline.reference import reference_head
from eyeshine.pipeline.training import augment, loop
from eyeshine.pipeline.training.augment import floats
from eyeshine.pipeline.training.backbone import CHANNELS, Backbone, Weights
from eyeshine.pipeline.training.landmarks import FaceCrops, landmark_loss, save_landmark_model
from eyeshine.pipeline.training.layers import Pointer, convolution, local_contrast, standardised
from eyeshine.pipeline.training.restyle import Restyler, glossy_and_sharpened

# The steps and the learning rate of each round, in which the rate falls to nothing.
ROUNDS = {"nir": ((15_000, 3e-3), (12_000, 1.5e-3)), "thermal": ((9_000, 3e-3), (13_000, 2e-3))}
LAST_NIR_ROUND = (30_000, 1.5e-3)  # on people who are new to the network
BATCH = 32
ROOMS_A_BATCH = 2  # of its images, which show no person at all
ROUGH_SHARE = 0.25  # of crops that are placed only as well as a detector would
# Crops are centred behind the nose. Were they placed exactly, the nose's place would give the turn away.
OFFSET_SD_MM = 7.0
TURN_WEIGHT = 0.6
FAINTEST_DETAIL = {"nir": 0.05, "thermal": 0.02}  # that is worth amplifying, as a share of the crop's spread


class LandmarkNetwork(nn.Module):
    def __init__(self, band: Band, points: int) -> None:
        super().__init__()
        self.faintest = FAINTEST_DETAIL[band]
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
            fine, middle, coarse = self.backbone(
                0.7 * levels + 0.4 * local_contrast(levels, 4, self.faintest)
            )
            whole = self.whole(coarse)
            context = self.narrow(torch.cat([middle, self.context(whole)], 1))
            features = self.merge(fine + F.interpolate(context, scale_factor=2))
        doubts = self.doubts(whole.float())
        return self.pointer(features), doubts[:, 1:].unflatten(1, (-1, 2)), doubts[:, 0]


def restyled_batch(examples: FaceCrops, restyle: Restyler, is_glossy: bool) -> tuple[Tensor, Tensor, Tensor]:
    """Images, their landmarks, and whether each is of a face."""
    chosen = augment.pick(examples.training, BATCH)
    crops, truth = examples.placed(chosen, ROUGH_SHARE, OFFSET_SD_MM)
    is_face = floats(examples.is_face[chosen])
    layers = crops.cut_from(examples.layers[index] for index in chosen)
    images = restyle(examples.band, crops.cut(examples.images(chosen)), layers.div_(255))
    if is_glossy:
        images = glossy_and_sharpened(images, layers)
    images[-ROOMS_A_BATCH:], is_face[-ROOMS_A_BATCH:] = restyle.rooms(images[-ROOMS_A_BATCH:]), 0
    return augment.AS_OTHER_CAMERAS[examples.band](1000 * images), truth, is_face


def _turn_loss(errors_px: Tensor, is_face: Tensor) -> Tensor:
    """The part of the landmarks' errors that looks like a turn of the head, which the fit cannot reject."""
    mean_mm = floats(reference_head().mean_mm)
    axes_deg = torch.rad2deg(torch.linalg.pinv(mean_mm - mean_mm.mean(0)) @ errors_px * CROP_MM_PER_PX)
    return (torch.log1p(axes_deg.abs().mean((1, 2))) * is_face).mean()


def begin_nir(job: loop.Job, examples: FaceCrops, imagenet: Weights) -> list[Weights]:
    """The weights after each round. The thermal network starts from the first."""
    torch.manual_seed(job.seed)
    network = LandmarkNetwork("nir", examples.point_count)
    network.backbone.start_from(imagenet)
    return _rounds(job, network, examples)


def finish_nir(job: loop.Job, weights: Weights, examples: FaceCrops) -> None:
    network = _restored(examples, weights)
    _round(job, network, examples, len(ROUNDS["nir"]), *LAST_NIR_ROUND, is_glossy=True)
    save_landmark_model(job, network, examples)


def fit_thermal(job: loop.Job, nir_weights: Weights, examples: FaceCrops) -> None:
    network = _restored(examples, nir_weights)
    _rounds(job, network, examples)
    save_landmark_model(job, network, examples)


def _restored(examples: FaceCrops, weights: Weights) -> LandmarkNetwork:
    network = LandmarkNetwork(examples.band, examples.point_count)
    network.load_state_dict(weights)
    return network


def _rounds(job: loop.Job, network: LandmarkNetwork, examples: FaceCrops) -> list[Weights]:
    rounds = enumerate(ROUNDS[examples.band])
    return [_round(job, network, examples, number, steps, rate) for number, (steps, rate) in rounds]


def _round(
    job: loop.Job,
    network: LandmarkNetwork,
    examples: FaceCrops,
    number: int,
    steps: int,
    rate: float,
    is_glossy: bool = False,
) -> Weights:
    restyle = Restyler(job.seed)

    def loss() -> Tensor:
        images, truth, is_face = restyled_batch(examples, restyle, is_glossy)
        outputs = network(images)
        return landmark_loss(outputs, truth, is_face) + TURN_WEIGHT * _turn_loss(outputs[0] - truth, is_face)

    own_job = replace(job, seed=job.seed + number)  # each round draws other batches
    loop.train(own_job, f"landmarks_{examples.band}", network, loss, steps, rate, pretrained=network.backbone)
    return deepcopy(network.state_dict())
