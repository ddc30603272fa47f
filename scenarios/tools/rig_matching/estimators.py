"""What one image says of its camera. None is the answer where the pixels cannot tell."""

from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np
from scipy import fft, ndimage

from eyeshine.hardware.support.arrays import Array

# The sizes and thresholds here are assumed.
TILE_PX = 16
_PATCH_RADIUS_MM, _LEAST_SKIN_PX = 8.0, 60
_OUTLINE = [f"{side}_{part}" for side in ("right", "left") for part in ("brow_outer", "cheekbone", "cheek")]
_EDGE_SIGMAS_PX, _LEAST_EDGE_PX, _LEAST_EDGE_NOISES = (0.6, 1.6), 20, 1.0
_FREQUENCIES = np.hypot(*np.indices((TILE_PX, TILE_PX))) * np.indices((TILE_PX, TILE_PX)).all(0)
_FINE, _COARSE = _FREQUENCIES >= 11, (_FREQUENCIES >= 3) & (_FREQUENCIES < 6)
_SLOW = (_FREQUENCIES > 0) & (_FREQUENCIES < 3)
_JPEG_BLOCK_PX, _JPEG_SIDE_PX = 8, 128


@dataclass(frozen=True)
class EvenParts:
    """Where a frame shows least of the scene, and so most of its own noise."""

    level: float
    noise: float  # at the finest scales, which the scene's own patterns disturb least
    grain: float  # fine noise over coarse: 1 if white, more if sharpened, and less if smoothed
    stripes: float  # noise that whole columns share, over the rest: 1 if there is none


def skin_mask(shape: tuple[int, ...], landmarks_px: Mapping[str, Array], px_per_mm: float) -> Array:
    """The cheeks and the middle of the forehead, which beards and spectacles mostly leave free."""
    at, mask = landmarks_px, np.zeros(shape, np.uint8)
    centres_px = [(at["glabella"] + at["forehead"]) / 2]
    for side in ("right", "left"):
        centres_px.append(np.mean([at[f"{side}_{part}"] for part in ("cheekbone", "cheek", "nose_wing")], 0))
    for centre_px in np.rint(centres_px).astype(int).tolist():
        cv2.circle(mask, centre_px, max(round(_PATCH_RADIUS_MM * px_per_mm), 1), 1, cv2.FILLED)
    return mask > 0


def face_mask(shape: tuple[int, ...], landmarks_px: Mapping[str, Array]) -> Array:
    """From the brows to the upper lip."""
    points_px = [landmarks_px[name] for name in (*_OUTLINE, "glabella", "upper_lip", "nose_tip")]
    hull = cv2.convexHull(np.rint(points_px).astype(np.int32))
    return cv2.fillConvexPoly(np.zeros(shape, np.uint8), hull, 1) > 0


def skin_level(image: Array, face: Array) -> float:
    """Of a face's brighter skin, which varies less between people than any one patch."""
    return float(np.percentile(cv2.blur(image, (3, 3))[face], 75))


def skin_noise(image: Array, skin: Array) -> float | None:
    """By Immerkær's kernel (1996), which shading does not excite and a moving person does not upset."""
    kernel = np.array([1, -2, 1], np.float32)
    sizes = np.abs(cv2.sepFilter2D(image, -1, kernel, kernel / 6)[skin])
    if len(sizes) < _LEAST_SKIN_PX:
        return None
    usual = sizes[sizes <= 4 * np.percentile(sizes, 68)]  # less hairs, rims and hot pixels
    return float(np.sqrt(np.mean(usual**2)))


def shading(image: Array, face: Array, px_per_mm: float) -> tuple[float, float, float]:
    """The levels of a face's deep shade, of its half shade and of its bright parts."""
    smooth = cv2.GaussianBlur(image, (0, 0), max(px_per_mm, 0.7))
    deep, half, bright = np.percentile(smooth[face], [4, 30, 85]).tolist()
    return deep, half, bright


def edge_width_px(image: Array, noise: float, burnt_out: float = np.inf) -> float | None:
    """Of the sharper among the strongest edges, from how their slope falls when they are blurred.

    Those are outlines, which are alike for everybody, and some of them lie along any motion.
    """
    fine, coarse = (_slopes(image, sigma_px) for sigma_px in _EDGE_SIGMAS_PX)
    strength = np.hypot(*coarse)
    is_strong = strength > max(_LEAST_EDGE_NOISES * noise, float(np.percentile(strength[::2, ::2], 92)))
    # A clipped edge looks sharper than it is.
    is_strong &= cv2.dilate((image >= burnt_out).astype(np.uint8), np.ones((7, 7), np.uint8)) == 0
    at = np.array(np.nonzero(is_strong))
    across, peak = coarse[:, *at] / strength[*at], strength[*at]
    beside = [ndimage.map_coordinates(strength, at + side * across, order=1, cval=np.inf) for side in (1, -1)]
    ratios = ((fine[:, *at] * across).sum(0) / peak)[peak >= np.maximum(*beside)]
    if len(ratios) < _LEAST_EDGE_PX or (ratio := float(np.percentile(ratios, 75))) <= 1.01:
        return None
    return float(np.sqrt((_EDGE_SIGMAS_PX[1] ** 2 - _EDGE_SIGMAS_PX[0] ** 2) / (ratio**2 - 1)))


def _slopes(image: Array, sigma_px: float) -> Array:
    """Down and across."""
    smooth = cv2.GaussianBlur(image, (0, 0), sigma_px)
    return np.array([cv2.Sobel(smooth, -1, dx, 1 - dx, ksize=1, scale=0.5) for dx in (0, 1)])


def tiles_of(image: Array) -> Array:
    rows, columns = (side // TILE_PX for side in image.shape)
    whole = image[: rows * TILE_PX, : columns * TILE_PX].reshape(rows, TILE_PX, columns, TILE_PX)
    return whole.swapaxes(1, 2).reshape(-1, TILE_PX, TILE_PX)


def darkest_level(image: Array) -> float:
    return float(np.percentile(tiles_of(image).mean((1, 2)), 1))


def least_noise(pixels: Array) -> float:
    """Half a step of their levels. How much of a fainter noise shows depends on the level's fraction."""
    used_bits = int(np.bitwise_or.reduce(pixels[::4, ::4], axis=None))
    return 0.5 * (1 if pixels.dtype == np.uint8 else max(used_bits & -used_bits, 1))


def even_parts(pixels: Array) -> EvenParts | None:
    """The smoothest third of the darker half, chosen by other frequencies than are measured."""
    tiles = tiles_of(pixels)
    is_clipped = (tiles.max((1, 2)) == 0) | (tiles.min((1, 2)) == np.iinfo(pixels.dtype).max)
    tiles, floor = tiles[~is_clipped].astype(np.float32), least_noise(pixels)
    if len(tiles) < 4:
        return None
    tiles = tiles[np.argsort(tiles.mean((1, 2)))[: len(tiles) // 2]]
    powers = fft.dctn(tiles, axes=(1, 2), norm="ortho") ** 2
    chosen = np.argsort(powers[:, _SLOW].mean(1))[: max(len(tiles) // 3, 2)]
    own = powers[chosen]
    fine, coarse, columns, others = (
        max(float(np.sqrt(np.median(each.reshape(len(chosen), -1).mean(1)))), floor)
        for each in (own[:, _FINE], own[:, _COARSE], own[:, 0, 6:], own[:, 1:, 6:])
    )
    return EvenParts(float(np.median(tiles[chosen].mean((1, 2)))), fine, fine / coarse, columns / others)


def jpeg_quality(pixels: Array) -> int | None:
    """An image hardly changes when it is compressed again as it was before, on the same grid of blocks.

    Its corner must lie on that grid. This is after Farid's "JPEG ghosts" (2009).
    """
    if min(pixels.shape) < 4 * _JPEG_BLOCK_PX:
        return None
    pixels = np.rint(pixels / np.iinfo(pixels.dtype).max * 255).astype(np.uint8)
    height, width = (
        min(side // _JPEG_BLOCK_PX - 1, _JPEG_SIDE_PX // _JPEG_BLOCK_PX) * _JPEG_BLOCK_PX
        for side in pixels.shape
    )

    def change(quality: int, shift_px: int) -> float:
        part = np.ascontiguousarray(pixels[shift_px:, shift_px:][:height, :width])
        again = cv2.imdecode(
            cv2.imencode(".jpg", part, [cv2.IMWRITE_JPEG_QUALITY, quality])[1], cv2.IMREAD_GRAYSCALE
        )
        return float(np.mean(np.square(again - part.astype(np.float32)))) + 0.01

    shares = {quality: change(quality, 0) / change(quality, 3) for quality in range(10, 98)}
    best = min(shares, key=shares.__getitem__)
    return best if shares[best] < 0.25 else None
