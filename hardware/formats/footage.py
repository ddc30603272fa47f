"""One camera's frames, from an image, a folder, a video, a file of pages or a bag, read as they are used."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

import numpy as np

from eyeshine.hardware.camera import Band
from eyeshine.hardware.formats.bags import BagTopic, is_bag
from eyeshine.hardware.formats.file_names import in_order
from eyeshine.hardware.formats.images import read_pages
from eyeshine.hardware.formats.video_files import VIDEO_SUFFIXES, is_video, timed_frames
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.errors import InputError

SUFFIXES = (".png", ".tif", ".tiff", ".pgm", ".jpg", ".jpeg", ".bmp", ".npy")
MAX_COLOURED_SHARE = 0.05  # a camera's logo or cross-hair may be in colour
_CODEC_TINT = 5  # levels by which compression may tint a grey frame (assumed)


@dataclass(frozen=True)
class ImageName:
    path: Path
    frame: int | None = None  # in a video, a bag or a file of several pages; from 0

    def __str__(self) -> str:
        return str(self.path) if self.frame is None else f"{self.path}, frame {self.frame}"

    def as_json(self) -> dict[str, object]:
        return {"image": str(self.path), **({} if self.frame is None else {"frame": self.frame})}


@dataclass(frozen=True, eq=False)
class FootageFrame:
    name: ImageName
    pixels: Array  # in the file's own type, with three channels if it is in colour
    time_s: float | None = None  # by its container

    def grey(self, band: Band = "nir") -> Array:
        """A NIR picture from a colour sensor has a tint, which means nothing."""
        if self.pixels.ndim == 2:
            return self.pixels
        values, is_coded = self.pixels.astype(np.float32), self.pixels.dtype.kind in "ui"
        if band == "thermal":
            least_tint = max(0.06 * float(np.ptp(values)), _CODEC_TINT if is_coded else 0)
            if np.mean(np.ptp(values, axis=2) > least_tint) > MAX_COLOURED_SHARE:
                cause = "is in false colour, whose brightness is not temperature; export it in grey"
                raise InputError(f"{self.name}: {cause}")
        return (values[..., 0] + values[..., 1] + values[..., 2]) / 3


@dataclass(frozen=True)
class Footage:
    path: Path
    topic: BagTopic | None = None

    @classmethod
    def at(cls, given: str | Path, camera: str = "NAME") -> "Footage":
        """PATH, or PATH:/TOPIC for a bag. The camera's name may tell which topic is meant."""
        path, topic, (before, _, after) = Path(given).expanduser(), None, str(given).rpartition(":")
        if not path.exists() and is_bag(bag := Path(before).expanduser()):
            path, topic = bag, after
        if not path.exists():
            raise InputError(f"{path}: cannot be read: no such file or folder")
        footage = cls(path, BagTopic.find(path, topic, camera) if is_bag(path) else None)
        if not footage.files:
            raise InputError(f"{path}: holds no file that ends in {', '.join(SUFFIXES)}, .csv")
        return footage

    def __str__(self) -> str:
        return str(self.topic or self.path)

    @cached_property
    def files(self) -> list[Path]:
        return files_in(self.path) if self.path.is_dir() and not self.topic else [self.path]

    @property
    def is_stills(self) -> bool:
        return not self.topic and not is_video(self.files[0])

    def count(self) -> int:
        """By going through the frames, because a container's own count may be only an estimate."""
        many = [file for file in self.files if not self.is_stills or file.suffix.lower() in (".tif", ".tiff")]
        return len(self.files) - len(many) + sum(1 for file in many for _ in self._timed(file, step=0))

    def frames(self, step: int = 1) -> Iterator[FootageFrame]:
        """Every `step`th file of a folder of stills, or else every `step`th frame of each file."""
        by_file, by_frame = (step, 1) if self.is_stills and self.path.is_dir() else (1, step)
        for file in self.files[::by_file]:
            timed = self._timed(file, by_frame)
            first = list(islice(timed, 2))
            for number, (time_s, pixels) in islice(enumerate(chain(first, timed)), 0, None, by_frame):
                yield FootageFrame(ImageName(file, number if len(first) > 1 else None), pixels, time_s)

    def _timed(self, file: Path, step: int) -> Iterator[tuple[float | None, Array]]:
        """Of a video, only every `step`th frame has its pixels."""
        if self.topic:
            return self.topic.timed_frames()
        return timed_frames(file, step) if is_video(file) else ((None, page) for page in read_pages(file))


def files_in(folder: Path) -> list[Path]:
    """Its images in order; or else its videos, or its tables."""
    files = list(folder.glob("[!.]*"))
    kinds = (SUFFIXES, VIDEO_SUFFIXES, (".csv",))
    of_kinds = ([file for file in files if file.suffix.lower() in own] for own in kinds)
    return in_order(next(filter(None, of_kinds), []))


def image_paths(given: Sequence[Path]) -> list[Path]:
    """A folder stands for its images; without any it stands for itself."""
    return [file for path in given for file in files_in(path) or [path]]


def images_in_band(
    given: Sequence[Path], band: Band, black_hot: bool = False
) -> Iterator[tuple[ImageName, Array | InputError]]:
    """Every frame in turn, in grey, and white-hot if it is thermal. A bad file gives its error."""
    for path in image_paths(given):
        try:
            for frame in Footage.at(path).frames():
                values = frame.grey(band).astype(np.float32)
                yield frame.name, -values if black_hot and band == "thermal" else values
        except InputError as error:
            yield ImageName(path), error
