"""Pieces that the fused method's networks share."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F


def convolution(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(True)
    )


class Residual(nn.Module):
    def __init__(self, channels: int, depth: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(*(convolution(channels, channels) for _ in range(depth)))

    def forward(self, features: Tensor) -> Tensor:
        return features + self.layers(features)


class Pointer(nn.Module):
    """Finds points in a map: each cell votes for each point, with a weight and an offset from itself."""

    def __init__(self, channels: int, points: int, cells: int, stride_px: int) -> None:
        super().__init__()
        self.votes, self.points, self.stride_px = nn.Linear(channels, 3 * points), points, stride_px
        nn.init.zeros_(self.votes.weight)
        along = (torch.arange(cells) + 0.5) * stride_px - 0.5
        self.register_buffer(
            "cells_px", torch.stack(torch.meshgrid(along, along, indexing="xy")).flatten(1).T[..., None]
        )

    def forward(self, features: Tensor) -> Tensor:
        votes = self.votes(features.float().flatten(2).mT).unflatten(2, (3, self.points))
        places = self.cells_px + self.stride_px * votes[:, :, 1:]
        return (votes[:, :, :1].softmax(1) * places).sum(1).mT


def compressed(values: Tensor) -> Tensor:
    """Linear near zero and bounded, so that glare or a hot mug does not swamp the rest."""
    return values / (1 + values.abs() / 3)


def standardised(images: Tensor, margin: int) -> Tensor:
    """By the mean and the mean deviation of the image less a margin."""
    middle = images[:, :, margin:-margin, margin:-margin]
    mean = middle.mean((2, 3), keepdim=True)
    spread = (middle - mean).abs().mean((2, 3), keepdim=True)
    return compressed((images - mean) / (spread + 1e-5 * mean.abs() + 1e-6))


def local_contrast(images: Tensor, cell_px: int, floor: float) -> Tensor:
    def blurred(values: Tensor) -> Tensor:
        coarse = F.avg_pool2d(F.avg_pool2d(values, cell_px), 3, 1, 1, count_include_pad=False)
        return F.interpolate(coarse, scale_factor=cell_px, mode="bilinear")

    detail = images - blurred(images)
    return compressed(detail / (blurred(detail.abs()) + floor))


def laplace_loss(errors: Tensor, log_scales: Tensor) -> Tensor:
    return errors.abs() * torch.exp(-log_scales) + log_scales
