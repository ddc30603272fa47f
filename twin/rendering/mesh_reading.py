"""A mesh file's geometry and colours, with a texture that it holds, names or has beside it."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import cv2
import numpy as np
import trimesh
from PIL import Image

from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.errors import InputError

MAX_MESH_BYTES = 100_000_000
MAX_TRIANGLES = 500_000
MAX_TEXTURE_SIDE_PX = 8192
_KEPT_SIDE_PX = 2048
_IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".tga", ".webp")
_COLOUR_NAME = re.compile("colou?r|albedo|diffuse", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Colours:
    """The mesh as the file has it, in which a vertex on a texture's seam comes once for each side."""

    sources: Array  # the merged vertex that each of these is
    triangles: Array
    values: Array  # u and v, with v up; or with no image, red and green from 0 to 255
    image: Array | None  # red and green
    is_loose: bool = False  # the file does not name the image, so nothing says which way up it goes


@dataclass(frozen=True, eq=False)
class MeshFile:
    vertices: Array
    triangles: Array
    colours: Colours | None
    files: frozenset[Path]  # the others that were read


class _Neighbours(trimesh.resolvers.FilePathResolver):
    """Notes what the mesh asks for, since trimesh passes over a missing texture in silence."""

    def __init__(self, path: Path) -> None:
        super().__init__(str(path))
        self.folder = path.parent
        self.asked: list[Path] = []

    def get(self, name: str) -> bytes:
        # Exporters write the paths of their own computers.
        parts = [part for part in re.split(r"[\\/]", name.strip()) if part not in ("", "..")]
        places = [self.folder.joinpath(*parts[start:]) for start in range(len(parts))]
        self.asked.append(next((place for place in places if place.is_file()), places[-1]))
        _check_size(self.asked[-1])
        return self.asked[-1].read_bytes()


def read_mesh(path: Path, texture: Path | Literal[False] | None = None) -> MeshFile:
    """`texture` replaces the mesh's own, and False reads no colours."""
    if not path.is_file():
        raise InputError(f"{path}: no such mesh file")
    _check_size(path)
    neighbours = _Neighbours(path)
    try:
        mesh = trimesh.load_mesh(path, resolver=neighbours, process=False)
    except Exception as error:  # each of trimesh's readers fails in its own way
        raise InputError(f"{path}: not a mesh that trimesh reads: {error}") from error
    if not 0 < len(mesh.faces) <= MAX_TRIANGLES:
        raise InputError(f"{path}: has {len(mesh.faces):,} triangles; 1 to {MAX_TRIANGLES:,} are accepted")
    if not 0 <= mesh.faces.min() <= mesh.faces.max() < len(mesh.vertices):
        raise InputError(f"{path}: has triangles whose vertices are missing")
    used, triangles = np.unique(np.asarray(mesh.faces), return_inverse=True)
    vertices, triangles = np.asarray(mesh.vertices)[used], triangles.reshape(-1, 3).astype(np.int32)
    if not np.isfinite(vertices).all() or not mesh.area > 0:
        raise InputError(f"{path}: has vertices that are not finite, or no area")
    cells = np.rint((vertices - vertices.min(0)) / np.ptp(vertices, axis=0).max() * 1e7)
    _, firsts, sources = np.unique(cells, axis=0, return_index=True, return_inverse=True)
    sources, colours = sources.ravel().astype(np.int32), None
    if texture is not False and (found := _colours(path, mesh.visual, texture, neighbours.asked)):
        values, image, loose_file = found
        if not np.isfinite(values).all():
            raise InputError(f"{path}: has texture coordinates that are not finite")
        colours = Colours(sources, triangles, values[used].astype(np.float32), image, loose_file is not None)
        neighbours.asked += [loose_file] if loose_file else []
    files = frozenset(file for file in neighbours.asked if file.is_file())
    return MeshFile(vertices[firsts], sources[triangles], colours, files)


def _colours(
    path: Path, visual: Any, texture: Path | None, asked: list[Path]
) -> tuple[Array, Array | None, Path | None] | None:
    """The values at the vertices, the image, and its file if the mesh does not name it."""
    uv, material = getattr(visual, "uv", None), getattr(visual, "material", None)
    if uv is None and texture:
        raise InputError(f"{path}: has no texture coordinates, so {texture.name} cannot be put on it")
    if uv is not None:
        own = getattr(material, "baseColorTexture", None) or getattr(material, "image", None)
        if not texture and own and min(own.size) > 2:  # trimesh makes up a tiny one
            return uv, _red_and_green(own, f"{path}: its texture"), None
        named = [file for file in asked if file.suffix.lower() in _IMAGE_SUFFIXES]
        if not texture and named:
            cause = "cannot be read" if named[0].is_file() else "is missing"
            remedy = f'to do without it, put "texture": false in {path.stem}.json'
            raise InputError(f"{path}: its texture {named[0].name} {cause}; {remedy}")
        if texture := texture or _image_beside(path):
            return uv, _red_and_green(texture, str(texture)), texture
    colours = visual.vertex_colors if visual.kind == "vertex" else None
    if colours is not None and np.ptp(colours[:, 0]):
        return colours[:, :2], None, None
    return None


def _image_beside(path: Path) -> Path | None:
    images = sorted(file for file in path.parent.iterdir() if file.suffix.lower() in _IMAGE_SUFFIXES)
    coloured = [file for file in images if _COLOUR_NAME.search(file.stem)]
    own = [file for file in coloured if re.match(rf"{re.escape(path.stem)}[-_. ]", file.name)]
    found = [file for file in images if file.stem == path.stem] or own or coloured
    if len(found) > 1:
        names = " or ".join(file.name for file in found[:4])
        raise InputError(f'{path}: its texture may be {names}; give one as "texture" in {path.stem}.json')
    return found[0] if found else None


def _red_and_green(source: Path | Image.Image, name: str) -> Array:
    try:
        with Image.open(source) if isinstance(source, Path) else source as image:
            if max(image.size) > MAX_TEXTURE_SIDE_PX:
                raise InputError(f"{name} is over {MAX_TEXTURE_SIDE_PX:,} pixels a side")
            if image.mode.startswith("I"):  # 16-bit grey, which Pillow would clip
                pixels = np.dstack([(np.asarray(image) >> 8).astype(np.uint8)] * 2)
            else:
                pixels = np.ascontiguousarray(np.asarray(image.convert("RGB"))[..., :2])
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"{name} cannot be read as an image: {error}") from error
    size = np.minimum(pixels.shape[1::-1], _KEPT_SIDE_PX).tolist()
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)


def _check_size(path: Path) -> None:
    if path.stat().st_size > MAX_MESH_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_MESH_BYTES:,} bytes")
