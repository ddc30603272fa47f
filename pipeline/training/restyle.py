"""Changes a rendered face's light or warmth, hair, surroundings and tones far beyond what the twin shows.

A network that must find the landmarks through all this learns to rely on the face's own features, which
real faces share, and not on the twin's hair, walls and lamps, which they do not.
"""

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from eyeshine.hardware.camera import Band
from eyeshine.pipeline.training.augment import Crops, smooth_field, sometimes, uniform

PLAIN_SHARE = 0.4  # of the faces, which stay as the twin rendered them
_PATTERNS, _PATTERN_PX = 400, 192


class Restyler:
    def __init__(self, seed: int) -> None:
        rng = np.random.default_rng(seed)
        self._shapes, self._strands = (
            np.array([[draw(rng)] for _ in range(_PATTERNS)]) for draw in (_heaped_shapes, _strands)
        )

    def __call__(self, band: Band, images: Tensor, layers: Tensor) -> Tensor:
        """`layers` are those of `twin.training_faces`. The face comes out with a level near 1."""
        return self._in_nir(images, layers) if band == "nir" else self._in_thermal(images, layers)

    def _in_nir(self, images: Tensor, layers: Tensor) -> Tensor:
        person, features, albedo, openness, across, down = layers.split(1, 1)
        images = images / _mean_over(images, features)
        changed = slice(round(PLAIN_SHARE * len(images)), None)
        person, features, albedo = person[changed], features[changed], albedo[changed]
        tone = albedo / _mean_over(albedo, features)
        relit = tone * _shading(2 * across[changed] - 1, 2 * down[changed] - 1, openness[changed])
        share = (_each(0.3, 1.4, tone).clamp(max=1) * sometimes(0.6, len(tone))) * person
        styled = torch.lerp(images[changed], relit / _mean_over(relit, features), share)
        # Pigment, and so brows, lashes, irises and beards, is darker at shorter wavelengths.
        darkening = _each(0, 1.6, tone) * sometimes(0.6, len(tone)) * person
        styled = styled * tone.clamp(0.15, 1) ** darkening
        styled = self._with_other_hair(styled, person, features)
        styled = self._in_other_room(styled, person, (-1.8, 1.1))
        styled = self._partly_covered(styled)
        return torch.cat([images[: changed.start], _unevenly_lit(styled)])

    def _in_thermal(self, images: Tensor, layers: Tensor) -> Tensor:
        images = images - images[:, :, ::4, ::4].flatten(1).quantile(0.02, 1).view(-1, 1, 1, 1)
        images = images / _mean_over(images, layers[:, 1:2]).clamp(min=20)
        changed = slice(round(PLAIN_SHARE * len(images)), None)
        person, features, albedo, openness, across, down = layers[changed].split(1, 1)
        count, skin = len(person), person * (3 * images[changed] - 1.5).clamp(0, 1)
        # People differ in how cool their brows, lips and slopes are, and how warm their hollows.
        slope = (2 * across - 1) ** 2 + (2 * down - 1) ** 2
        warmth = (
            _each(-0.1, 0.35, skin) * (albedo / _mean_over(albedo, features) - 1).clamp(-1, 0.3)
            + _each(-0.05, 0.2, skin) * (1 - openness)
            + _each(-0.15, 0.04, skin) * slope**2
            + _each(0, 0.07, skin) * smooth_field(skin, (7, 7))
            + _each(0, 0.025, skin) * smooth_field(skin, (24, 24))
        )
        styled = self._with_other_beard(images[changed] + skin * warmth * sometimes(0.8, count), skin)
        styled = self._with_other_hair(styled, person, features)
        styled = self._in_other_room(styled, person, (-4.0, 0.2))
        styled = self._partly_covered(styled)
        # Many cameras sharpen their pictures, and spread the face's few degrees over most of the levels.
        detail = styled - F.avg_pool2d(styled, 7, 1, 3, count_include_pad=False)
        styled = styled + detail * _each(0, 1.5, skin) * sometimes(0.25, count)
        spread = torch.sigmoid((styled - _each(0.8, 1.05, skin)) * _each(4, 12, skin))
        styled = torch.lerp(styled, spread, _each(0.3, 1, skin) * sometimes(0.35, count))
        return torch.cat([images[: changed.start], styled])

    def _with_other_beard(self, images: Tensor, skin: Tensor) -> Tensor:
        """Cool strands, in patches on the lower face."""
        downward = torch.linspace(-3, 3, images.shape[2])[:, None]
        cover = (2 * (downward + 0.5 * smooth_field(images, (6, 6)) - _each(0.3, 1.2, images))).clamp(0, 1)
        cooling = _each(0.1, 0.7, images) * _cut(self._strands, images) * sometimes(0.2, len(images))
        return images - skin * cover * cooling

    def rooms(self, like: Tensor) -> Tensor:
        """Pictures of no face."""
        return torch.lerp(_cut(self._shapes, like), _cut(self._strands, like), _each(0, 1, like) ** 3) + 0.02

    def _with_other_hair(self, images: Tensor, person: Tensor, features: Tensor) -> Tensor:
        """Patches of strands anywhere near the head, but seldom over the features."""
        count = len(images)
        near = F.interpolate(
            F.avg_pool2d(F.avg_pool2d(person, 4), 5, 1, 2, count_include_pad=False),
            scale_factor=4,
            mode="bilinear",
        )
        strands = _cut(self._strands, images)
        upward = torch.linspace(0.7, -0.7, images.shape[2])[:, None]
        field = 0.6 * smooth_field(images, (4, 4)) + 1.2 * strands + upward + _each(-1.3, 0.6, images)
        cover = (4 * (field - 2.2 * features - 2 * (1 - 2 * near).clamp(min=0))).clamp(0, 1)
        hair = torch.exp(_each(-2.5, 0.2, images)) * (0.4 + 1.2 * strands)
        return torch.lerp(images, hair, cover * sometimes(0.5, count))

    def _in_other_room(self, images: Tensor, person: Tensor, log_levels: tuple[float, float]) -> Tensor:
        contrast = _each(0, 1.3, images).clamp(max=1) * sometimes(0.75, len(images))
        room = torch.exp(_each(*log_levels, images)) * (1 + contrast * (2 * _cut(self._shapes, images) - 1))
        return torch.lerp(images, room, (1 - person) * sometimes(0.8, len(images)))

    def _partly_covered(self, images: Tensor) -> Tensor:
        cover = (12 * (smooth_field(images, (4, 5)) - _each(0.7, 1.3, images))).clamp(0, 1)
        thing = torch.exp(_each(-1.2, 0.5, images)) * (0.5 + _cut(self._shapes, images))
        return torch.lerp(images, thing, cover * sometimes(0.2, len(images)))


def glossy_and_sharpened(images: Tensor, layers: Tensor) -> Tensor:
    """Highlights from a light anywhere in front, and a camera that sharpens or resolves more."""
    person, _, _, openness, across, down = layers.split(1, 1)
    across, down, count = 2 * across - 1, 2 * down - 1, len(images)
    halfway = 0.35 * torch.randn(3, count, 1, 1, 1) + torch.tensor([0, -0.25, 1]).view(3, 1, 1, 1, 1)
    x, y, z = F.normalize(halfway, dim=0)
    facing = across * x + down * y + (1 - across**2 - down**2).clamp(min=0).sqrt() * z
    gloss = torch.exp(_each(10, 60, images) * (facing - 1).clamp(max=0)) * openness * person
    images = images * (1 + gloss * _each(0, 1, images) * sometimes(0.3, count))
    detail = images - F.avg_pool2d(images, 3, 1, 1, count_include_pad=False)
    return (images + detail * _each(0, 2, images) * sometimes(0.4, count)).clamp(min=0)


def _each(low: float, high: float, images: Tensor) -> Tensor:
    return uniform(low, high, len(images), 1, 1, 1)


def _mean_over(values: Tensor, weights: Tensor) -> Tensor:
    weights = weights + 1e-3  # where no face shows, the whole image counts
    return (values * weights).mean((2, 3), keepdim=True) / weights.mean((2, 3), keepdim=True) + 1e-6


def _shading(across: Tensor, down: Tensor, openness: Tensor) -> Tensor:
    """Two lights from anywhere, more often from above, and light from all round."""
    toward = (1 - across**2 - down**2).clamp(min=0).sqrt()
    light = _each(0.05, 0.7, across)
    for strength in (1.0, _each(0, 0.6, across)):
        aim = torch.randn(3, len(across), 1, 1, 1) * 0.8 + torch.tensor([0, -0.5, 0.4]).view(3, 1, 1, 1, 1)
        x, y, z = F.normalize(aim, dim=0)
        softness = _each(0, 0.5, across)
        light = light + strength * (across * x + down * y + toward * z + softness).clamp(min=0) / (
            1 + softness
        )
    return light * torch.lerp(torch.ones(()), openness, _each(0.2, 1, across))


def _unevenly_lit(images: Tensor) -> Tensor:
    """Blotches, soft shadows, haze, clipping and a camera's tone curve."""
    count = len(images)
    blotches = 0.06 * smooth_field(images, (12, 12)) + 0.05 * smooth_field(images, (32, 32))
    shadows = (3 * smooth_field(images, (4, 4))).sigmoid() * _each(0, 1.0, images) * sometimes(0.25, count)
    images = images * torch.exp(blotches * _each(0, 1.3, images) - shadows)
    images = images + _each(0, 1, images) * sometimes(0.15, count)
    images = torch.minimum(images, _each(1.3, 4, images) + 20 * sometimes(0.5, count))
    return (images + 1e-3) ** (1 - _each(-0.15, 0.6, images) * sometimes(0.7, count))


def _cut(patterns: np.ndarray, like: Tensor) -> Tensor:
    count = len(like)
    crops = Crops(
        _PATTERN_PX / 2 + uniform(-30, 30, count, 2),
        torch.exp(uniform(-0.7, 0.3, count)),
        0.2 * torch.randn(count),
        torch.rand(count) < 0.5,
        (like.shape[2], like.shape[3]),
    )
    return crops.cut_from(patterns[index] for index in torch.randint(len(patterns), (count,)).tolist())


def _heaped_shapes(rng: np.random.Generator) -> np.ndarray:
    """Boxes, bars and discs of all sizes over one another, which have the statistics of photographs."""
    image = np.full((_PATTERN_PX, _PATTERN_PX), rng.integers(256), np.uint8)
    for _ in range(int(np.exp(rng.uniform(1.5, 5.5)))):
        centre, sizes = rng.uniform(0, _PATTERN_PX, 2), np.exp(rng.uniform(0.7, 5.2, 2))
        box = (centre.tolist(), sizes.tolist(), rng.choice([0, rng.uniform(0, 180)]))
        level = int(rng.integers(256))
        if rng.random() < 0.3:
            cv2.ellipse(image, box, level, -1, cv2.LINE_AA)
        else:
            cv2.fillConvexPoly(image, cv2.boxPoints(box).astype(np.int32), level, cv2.LINE_AA)
    light = cv2.resize(
        rng.uniform(0.6, 1, (4, 4)).astype(np.float32), image.shape, interpolation=cv2.INTER_CUBIC
    )
    return cv2.GaussianBlur(image * light / np.float32(255), (0, 0), rng.uniform(0.4, 2))


def _strands(rng: np.random.Generator) -> np.ndarray:
    """Locks of hair, from straight to tightly curled."""
    image, count = np.full((_PATTERN_PX, _PATTERN_PX), 100, np.uint8), 500
    curl_rad = np.exp(rng.uniform(-3.5, -0.3))
    headings = rng.normal(np.pi / 2, 0.7) + rng.normal(0, 0.15 + 3 * curl_rad, (count, 1))
    headings = headings + rng.normal(0, curl_rad, (count, 1)) * np.arange(10)
    steps = np.stack([np.cos(headings), np.sin(headings)], -1) * rng.uniform(1.5, 5)
    for path in (rng.uniform(-10, _PATTERN_PX, (count, 1, 2)) + steps.cumsum(1)).astype(np.int32):
        cv2.polylines(image, [path], False, int(rng.integers(220)), int(rng.integers(1, 3)), cv2.LINE_AA)
    return cv2.GaussianBlur(image / np.float32(255), (0, 0), 0.7)
