"""The paper method's models: the eye's look, the thermal face detector and the CNN cascade."""

from collections.abc import Iterator
from dataclasses import asdict
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from eyeshine.hardware.face.landmarks import FIVE_POINTS, mirror_order
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.boosting import lbp_bins
from eyeshine.pipeline.crops import Crop
from eyeshine.pipeline.paper.face_box import BOX_PER_FACE_WIDTH, WINDOW_PX
from eyeshine.pipeline.paper.landmarks import COLUMNS, HALF_WIDTHS, PATCH_PX, LandmarkCascade, NetworkWindow
from eyeshine.pipeline.paper.pupils import LOOK_PX
from eyeshine.pipeline.training import augment, loop
from eyeshine.pipeline.training.augment import floats, uniform
from eyeshine.pipeline.training.boosting import fit_cascade
from eyeshine.pipeline.training.layers import convolution, standardised

BATCH = 64
EYE_LOOK_STEPS, LEVEL_1_STEPS, LATER_LEVEL_STEPS = 2_500, 4_000, 3_000
STAGE_SIZES = (6, 10, 16, 24, 36, 50, 70, 90)
CASCADE_POSITIVES = 7_000
MAX_YAW_DEG, MAX_PITCH_DEG = 62, 45  # past these, two pupils seldom show and the method never starts
# As shares of the box. Sun et al. give 0.01 at level 3, less than thermal's errors.
TRAINING_SHIFTS = {2: 0.05, 3: 0.02}


class Boxes:
    """The thermal windows that the method can meet, each with its true box."""

    def __init__(self, faces: dict[str, Array], names: list[str], mm_per_px: float) -> None:
        self.images, self.is_face = faces["thermal"], faces["is_face"]
        self.points = faces["thermal_px"][:, [names.index(name) for name in FIVE_POINTS]]
        self.centres = self.points.mean(1)
        self.sides = BOX_PER_FACE_WIDTH * faces["face_width_mm"] / mm_per_px
        eye_line = self.points[:, 1] - self.points[:, 0]
        self.angles = np.arctan2(eye_line[:, 1], eye_line[:, 0])
        in_reach = (np.abs(faces["angles_deg"][:, :2]) < (MAX_YAW_DEG, MAX_PITCH_DEG)).all(1)
        self.usable = np.flatnonzero(self.is_face & in_reach)

    def batch(self, cascade: LandmarkCascade) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor, Tensor]:
        """Images, the cascade's points, and a detector's likely box centres, sides, angles and mirroring."""
        chosen, mirrored = augment.pick(self.usable, BATCH), torch.rand(BATCH) < 0.5
        names = list(cascade.points)
        points = floats(self.points[chosen][:, [FIVE_POINTS.index(name) for name in names]])
        sides = floats(self.sides[chosen])
        return (
            floats(self.images[chosen])[:, None],
            torch.where(mirrored[:, None, None], points[:, mirror_order(names)], points),
            floats(self.centres[chosen]) + 0.04 * sides[:, None] * torch.randn(BATCH, 2),
            sides * torch.exp(0.06 * torch.randn(BATCH)),
            floats(self.angles[chosen]) * cascade.knows_roll + uniform(-0.06, 0.06, BATCH),
            mirrored,
        )


class SunNetwork(nn.Module):
    """Unpadded convolutions with pooling between, then a dense layer. `copies` of it run side by side."""

    def __init__(
        self, layers: list[tuple[int, int]], last_shape: tuple[int, int], dense: int, points: int, copies: int
    ) -> None:
        super().__init__()
        stack: list[nn.Module] = []
        inputs = 1
        for kernel, channels in layers:
            stack += [nn.Conv2d(copies * inputs, copies * channels, kernel, groups=copies, bias=False)]
            if kernel > 2:
                stack.append(nn.MaxPool2d(2))
            stack += [nn.BatchNorm2d(copies * channels), nn.ReLU(True)]
            inputs = channels
        stack += [nn.Conv2d(copies * inputs, copies * dense, last_shape, groups=copies), nn.ReLU(True)]
        self.layers = nn.Sequential(*stack, nn.Conv2d(copies * dense, copies * 2 * points, 1, groups=copies))

    def forward(self, images: Tensor) -> Tensor:
        """Offsets from the middle of the patch, as shares of its width."""
        with loop.reduced_precision(self):
            features = self.layers[:-1](standardised(images, 2))
        return 0.1 * self.layers[-1](features.float()).flatten(1).unflatten(1, (-1, 2))


def fit_landmark_cascade(job: loop.Job, boxes: Boxes, cascade: LandmarkCascade) -> None:
    for region in cascade.regions:
        torch.manual_seed(job.seed)
        whole, layers = region.rows == COLUMNS, [(4, 20), (3, 40), (3, 60), (2, 80)]
        network = SunNetwork(layers, (2 if whole else 1, 2), 120 if whole else 100, len(region.points), 1)
        name = f"{cascade.prefix}level1_{region.name}"
        loop.train(
            job, name, network, partial(_level_1_loss, network, boxes, cascade, region), LEVEL_1_STEPS, 3e-3
        )
        loop.export(job, name, network, (1, region.rows, COLUMNS))
    for level, half_widths in HALF_WIDTHS.items():
        torch.manual_seed(job.seed)
        name, copies = f"{cascade.prefix}level{level}", len(half_widths) * len(cascade.points)
        network = SunNetwork([(4, 20), (3, 40)], (2, 2), 60, 1, copies)
        loop.train(
            job, name, network, partial(_patch_loss, network, boxes, cascade, level), LATER_LEVEL_STEPS, 3e-3
        )
        loop.export(job, name, network, (copies, PATCH_PX, PATCH_PX))


def _level_1_loss(
    network: SunNetwork, boxes: Boxes, cascade: LandmarkCascade, region: NetworkWindow
) -> Tensor:
    images, points, centres, sides, angles, mirrored = boxes.batch(cascade)
    centres = centres + region.drop * sides[:, None] * torch.stack([-angles.sin(), angles.cos()], 1)
    crops = augment.Crops(centres, region.width * sides / COLUMNS, angles, mirrored, (region.rows, COLUMNS))
    truth = (crops.place(points[:, region.points]) - (torch.tensor([COLUMNS, region.rows]) - 1) / 2) / COLUMNS
    return 100 * (network(augment.as_other_thermal_cameras(crops.cut(images))) - truth).norm(dim=2).mean()


def _patch_loss(network: SunNetwork, boxes: Boxes, cascade: LandmarkCascade, level: int) -> Tensor:
    images, points, _, sides, angles, mirrored = boxes.batch(cascade)
    patches, truths = [], []
    for point in points.unbind(1):
        for half_width in HALF_WIDTHS[level]:
            centres = point + TRAINING_SHIFTS[level] * sides[:, None] * uniform(-1, 1, BATCH, 2)
            crops = augment.Crops(
                centres, 2 * half_width * sides / PATCH_PX, angles, mirrored, (PATCH_PX, PATCH_PX)
            )
            patches.append(crops.cut(images))
            truths.append((crops.place(point[:, None]) - (PATCH_PX - 1) / 2) / PATCH_PX)
    return 100 * (network(torch.cat(patches, 1)) - torch.cat(truths, 1)).norm(dim=2).mean()


def fit_face_detector(job: loop.Job, boxes: Boxes) -> None:
    rng, flat = np.random.default_rng(job.seed), lbp_bins(np.zeros((3, 3)))

    def bins_of(index: int, scale: float, shift_px: Array, size_px: int) -> Array:
        step = boxes.sides[index] / WINDOW_PX * scale
        centre = boxes.centres[index] if boxes.is_face[index] else np.subtract(boxes.images.shape[1:], 1) / 2
        image = Crop(centre + step * shift_px, step, boxes.angles[index], size_px + 2).cut(
            boxes.images[index]
        )
        return lbp_bins(image[:, ::-1] if rng.random() < 0.5 else image)

    def negatives(size_px: int = 41) -> Iterator[tuple[Array, Array]]:
        """Anything but a well-framed face: near misses are what teach it to tighten the box."""
        away = np.hypot(*(np.indices((size_px - WINDOW_PX + 1,) * 2) - (size_px - WINDOW_PX) / 2)) > 3.5
        others = np.flatnonzero(~boxes.is_face)
        while True:
            if len(others) and rng.random() < 0.45:
                yield (
                    bins_of(rng.choice(others), rng.uniform(0.4, 1.2), rng.uniform(-8, 8, 2), size_px),
                    away | True,
                )
            else:
                scale = rng.uniform(0.85, 1.15) if rng.random() < 0.8 else rng.uniform(0.5, 0.72)
                bins = bins_of(rng.choice(boxes.usable), scale, np.zeros(2), size_px)
                if rng.random() < 0.05:  # a face that something featureless hides
                    bins[
                        rng.integers(4, 11) : -rng.integers(1, 11), rng.integers(4, 11) : -rng.integers(4, 11)
                    ] = flat
                    scale = 0.0
                yield bins, away | (scale < 0.8)

    chosen = rng.permutation(boxes.usable)[:CASCADE_POSITIVES]
    positives = np.array(
        [bins_of(i, rng.uniform(0.95, 1.05), rng.uniform(-0.5, 0.5, 2), WINDOW_PX) for i in chosen]
    )
    stages = STAGE_SIZES[: max(round(len(STAGE_SIZES) * job.scale), 2)]
    cascade = fit_cascade(positives, negatives(), stages, rng, partial(job.progress, "thermal_cascade"))
    loop.save_arrays(job, "thermal_cascade", asdict(cascade))


class EyeLookNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        stack = (convolution(1, 16, 2), convolution(16, 24), convolution(24, 32, 2), convolution(32, 32, 2))
        self.layers = nn.Sequential(*stack, nn.Flatten(), nn.Linear(32 * (LOOK_PX // 8) ** 2, 1))

    def forward(self, images: Tensor) -> Tensor:
        return self.layers(standardised(images, 2))[:, 0]


def fit_eye_look(job: loop.Job, spots: dict[str, Array]) -> None:
    """`spots` holds face-lit patches round spots that passed the shape filter, and which were pupils."""
    classes = [np.flatnonzero(spots["is_pupil"] == kind) for kind in (True, False)]

    def loss() -> Tensor:
        chosen = np.concatenate([augment.pick(members, BATCH // 2) for members in classes])
        images = floats(spots["patches"][chosen])[:, None]
        centres = (images.shape[2] - 1) / 2 + 0.4 * torch.randn(BATCH, 2)
        steps, angles = torch.exp(uniform(-0.25, 0.2, BATCH)), uniform(-0.3, 0.3, BATCH)
        patches = augment.Crops(centres, steps, angles, torch.rand(BATCH) < 0.5, (LOOK_PX, LOOK_PX)).cut(
            images
        )
        logits = network(augment.as_other_nir_cameras(patches))
        return F.binary_cross_entropy_with_logits(logits, floats(spots["is_pupil"][chosen]))

    torch.manual_seed(job.seed)
    network = EyeLookNetwork()
    loop.train(job, "eye_look", network, loss, EYE_LOOK_STEPS, 3e-3)
    loop.export(job, "eye_look", network, (1, LOOK_PX, LOOK_PX))
