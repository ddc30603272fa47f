"""MobileNetV4-Conv-Small (Qin et al. 2024), less its last four bottlenecks, and its ImageNet weights.

A network that has learnt from photographs carries over from renders to real faces far better than one that
has seen renders alone. The layers are named as in timm, whose weights (Apache-2.0) these are.
"""

import os
from collections import OrderedDict
from pathlib import Path
from typing import Self

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional as F

from eyeshine.hardware.support.errors import InputError, ResourceError

REPOSITORY = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
_FILE, _REVISION = "model.safetensors", "331fb803779522b685cf942e15f914fb6741c1eb"
CHANNELS = (64, 96, 128)  # at strides 8, 16 and 32

Weights = dict[str, Tensor]


class _Pointwise(nn.Conv2d):
    def forward(self, features: Tensor) -> Tensor:
        if not self.training:
            return super().forward(features)
        # A plain matrix product trains faster on maps this small.
        return F.linear(features.permute(0, 2, 3, 1), self.weight.flatten(1)).permute(0, 3, 1, 2)


class _Depthwise(nn.Conv2d):
    def forward(self, features: Tensor) -> Tensor:
        if not self.training:
            return super().forward(features)
        with torch.autocast("cpu", enabled=False):  # in bfloat16 its gradient takes up to 50 times as long
            return super().forward(features.float())


def _layer(
    inputs: int,
    outputs: int,
    kernel: int,
    stride: int = 1,
    groups: int = 1,
    relu: bool = True,
    norm: str = "bn",
) -> nn.Sequential:
    layers: dict[str, nn.Module] = {
        "conv": (_Pointwise if kernel == 1 else _Depthwise if groups > 1 else nn.Conv2d)(
            inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False
        ),
        norm: nn.BatchNorm2d(outputs),
    }
    return nn.Sequential(OrderedDict(layers | ({"relu": nn.ReLU(True)} if relu else {})))


class _Bottleneck(nn.Module):
    """A kernel size of 0 leaves that depthwise convolution out."""

    def __init__(
        self, inputs: int, wide: int, outputs: int, first: int, middle: int, stride: int = 1
    ) -> None:
        super().__init__()
        self.dw_start = _layer(inputs, inputs, first, groups=inputs, relu=False) if first else nn.Identity()
        self.pw_exp = _layer(inputs, wide, 1)
        self.dw_mid = _layer(wide, wide, middle, stride, groups=wide) if middle else nn.Identity()
        self.pw_proj = _layer(wide, outputs, 1, relu=False)
        self.is_residual = stride == 1

    def forward(self, features: Tensor) -> Tensor:
        change = self.pw_proj(self.dw_mid(self.pw_exp(self.dw_start(features))))
        return features + change if self.is_residual else change


class Backbone(nn.Module):
    def __init__(self, maps: int = len(CHANNELS)) -> None:
        super().__init__()
        self.conv_stem, self.bn1 = nn.Conv2d(1, 32, 3, 2, 1, bias=False), nn.BatchNorm2d(32)
        self.blocks = nn.ModuleList(
            [
                nn.Sequential(_layer(32, 32, 3, 2, norm="bn1"), _layer(32, 32, 1, norm="bn1")),
                nn.Sequential(_layer(32, 96, 3, 2, norm="bn1"), _layer(96, 64, 1, norm="bn1")),
                nn.Sequential(
                    _Bottleneck(64, 192, 96, 5, 5, 2),
                    *(_Bottleneck(96, 192, 96, 0, 3) for _ in range(4)),
                    _Bottleneck(96, 384, 96, 3, 0),
                ),
                nn.Sequential(_Bottleneck(96, 576, 128, 3, 3, 2), _Bottleneck(128, 512, 128, 5, 5)),
            ][: 1 + maps]
        )

    def forward(self, images: Tensor) -> list[Tensor]:
        """Its maps, from the finest on."""
        with torch.no_grad():  # edges and textures are the same in any image, and are the dearest to train
            maps = [self.blocks[0](self.bn1(self.conv_stem(images)).relu_())]
        for block in list(self.blocks)[1:]:
            maps.append(block(maps[-1]))
        return maps[1:]

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.bn1.eval()
        self.blocks[0].eval()
        return self

    def start_from(self, weights: Weights) -> None:
        grey_stem = weights["conv_stem.weight"].sum(1, keepdim=True)
        self.load_state_dict(
            {name: weights[name] for name in self.state_dict()} | {"conv_stem.weight": grey_stem}
        )


def imagenet_weights(path: Path | None) -> Weights:
    """From a file, or else from Hugging Face, whose client keeps a copy for the next time."""
    path = path or _downloaded()
    try:
        weights = load_file(path)
        Backbone().start_from(weights)
    except (OSError, SafetensorError, KeyError, RuntimeError) as error:
        raise InputError(f"{path}: not the {_FILE} of {REPOSITORY}: {error}") from error
    return weights


def _downloaded() -> Path:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # read when the client is imported
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(REPOSITORY, _FILE, revision=_REVISION, token=False))
    except Exception as error:  # the client passes on its HTTP library's errors
        raise ResourceError(
            f"could not download {_FILE} of {REPOSITORY} from Hugging Face ({type(error).__name__}); "
            "fetch it another way and give it as --imagenet-weights"
        ) from error
