"""The network half of the NIR matcher. From ImageNet weights, it learns to tell the twin's people apart."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from eyeshine.pipeline.recognition.matchers import NETWORK_INPUT
from eyeshine.pipeline.training import augment, loop
from eyeshine.pipeline.training.augment import floats, sometimes, uniform
from eyeshine.pipeline.training.backbone import CHANNELS, Backbone, Weights
from eyeshine.pipeline.training.layers import local_contrast, standardised
from eyeshine.pipeline.training.matchers import LabelledViews

STEPS, BATCH = 9_000, 64
DIMENSIONS, SHARPNESS, MARGIN = 192, 24.0, 0.25
SHAPE = tuple(span.stop - span.start for span in NETWORK_INPUT)


class EmbeddingNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.backbone = Backbone(maps=2)
        self.head = nn.Sequential(
            nn.Conv2d(CHANNELS[1], 48, 1),
            nn.Flatten(),
            nn.Dropout(0.1),
            nn.Linear(48 * SHAPE[0] * SHAPE[1] // 16**2, DIMENSIONS, bias=False),
        )
        self.whitening = nn.BatchNorm1d(DIMENSIONS, affine=False)

    def forward(self, views: Tensor) -> Tensor:
        levels = standardised(views, 20)
        with loop.reduced_precision(self):
            features = self.head(self.backbone(0.7 * levels + 0.3 * local_contrast(levels, 4, 0.05))[-1])
        return self.whitening(features.float())


class _Classifier(nn.Module):
    def __init__(self, people: int) -> None:
        super().__init__()
        self.embedding = EmbeddingNetwork()
        self.centres = nn.Parameter(0.05 * torch.randn(people, DIMENSIONS))


def fit_embedding(job: loop.Job, people: dict[str, np.ndarray], imagenet: Weights) -> None:
    sittings = LabelledViews(people, "nir", job.seed)
    numbers = torch.from_numpy(np.unique(sittings.identities, return_inverse=True)[1])
    middle = torch.tensor([(span.start + span.stop - 1) / 2 for span in NETWORK_INPUT[::-1]])

    def loss() -> Tensor:
        chosen = augment.pick(sittings.training, BATCH)
        crops = augment.Crops(
            middle + 0.7 * torch.randn(BATCH, 2),
            torch.exp(0.02 * torch.randn(BATCH)),
            0.012 * torch.randn(BATCH),
            torch.rand(BATCH) < 0.5,
            (SHAPE[0], SHAPE[1]),
        )
        views = _with_other_expressions(crops.cut(floats(sittings.views[chosen])[:, None]))
        views = _with_other_mouths(augment.as_other_nir_cameras(views))
        cosines = F.normalize(network.embedding(views)) @ F.normalize(network.centres).T
        margins = torch.zeros_like(cosines).scatter_(1, numbers[chosen, None], MARGIN)
        return F.cross_entropy(SHARPNESS * (cosines - margins), numbers[chosen])

    torch.manual_seed(job.seed)
    network = _Classifier(int(numbers.max()) + 1)
    network.embedding.backbone.start_from(imagenet)
    loop.train(job, "matcher_nir", network, loss, STEPS, 4e-3, pretrained=network.embedding.backbone)
    loop.export(job, "matcher_nir", network.embedding, (1, *SHAPE))


def _with_other_expressions(views: Tensor) -> Tensor:
    """Slides the skin by a pixel or two, most of all round the mouth."""
    count = len(views)
    slides_px = F.interpolate(torch.randn(count, 2, 8, 7), SHAPE, mode="bilinear")
    slides_px *= uniform(0, 1.6, count, 1, 1, 1) * torch.linspace(0.8, 2, SHAPE[0])[:, None]
    grid = F.affine_grid(torch.eye(2, 3).expand(count, 2, 3), list(views.shape), align_corners=False)
    grid = grid + 2 * slides_px.permute(0, 2, 3, 1) / torch.tensor(SHAPE[::-1])
    return F.grid_sample(views, grid, padding_mode="border", align_corners=False)


def _with_other_mouths(views: Tensor) -> Tensor:
    """Real expressions go far beyond the twin's, so some views get a stranger's mouth."""
    count = len(views)
    rows, columns = torch.meshgrid(torch.arange(SHAPE[0]), torch.arange(SHAPE[1]), indexing="ij")
    radii = torch.hypot(
        (rows - 82) / uniform(8, 20, count, 1, 1, 1),
        (columns - (SHAPE[1] - 1) / 2) / uniform(18, 30, count, 1, 1, 1),
    )
    other = views.roll(1, 0) * (
        views.mean((2, 3), keepdim=True) / views.roll(1, 0).mean((2, 3), keepdim=True)
    )
    return torch.lerp(views, other, (3 - 3 * radii).clamp(0, 1) * sometimes(0.2, count))
