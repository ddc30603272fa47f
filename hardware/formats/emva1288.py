"""The descriptor file of an EMVA 1288 measurement, which lists its frames and the light that they had."""

from dataclasses import replace
from pathlib import Path

from eyeshine.hardware.formats.sensor_series import FrameSeries, SensorFrames
from eyeshine.hardware.support.documents import LARGEST, text_lines
from eyeshine.hardware.support.errors import InputError

MAX_BYTES, _MAX_LINE = 2_000_000, 4096
_FORMS = {"n": "n BITS WIDTH HEIGHT", "b": "b EXPOSURE_NS PHOTONS", "d": "d EXPOSURE_NS"}
_MAX_NUMBER = 1e3 * LARGEST  # hours, in nanoseconds


def read_descriptor(path: Path) -> SensorFrames:
    series: list[tuple[FrameSeries, list[Path]]] = []
    form: list[float] = []
    for number, line in enumerate(text_lines(path, MAX_BYTES, _MAX_LINE), 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        place, (kind, *rest) = f"{path}, line {number}", line.strip().split(maxsplit=1)
        kind, text = kind.lower(), "".join(rest)
        if kind == "i" and series:
            series[-1][1].append(_image(place, path.parent, text))
        elif kind in ("b", "d"):
            exposure_ns, photons, *_ = *_numbers(place, kind, text), 0.0
            series.append((FrameSeries(place, (), not photons, exposure_ns * 1e-9, photons), []))
        elif kind == "n":
            if form:
                raise InputError(f"{place}: a second line '{_FORMS['n']}'")
            form = _numbers(place, kind, text)
            if not 8 <= form[0] <= 16:
                raise InputError(f"{place}: has {form[0]:g} bits, and 8 to 16 can be read")
        elif kind == "i":
            raise InputError(f"{place}: an image before any line '{_FORMS['b']}' or '{_FORMS['d']}'")
        elif kind != "v":  # the versions of the standard share this format
            cause = "an EMVA 1288 descriptor's lines start with v, n, b, d, i or #"
            raise InputError(f"{place}: {cause}, and this is {line.strip()!r:.40}")
    has_line = {"n": form, "b": any(each.photons for each, _ in series)}
    for kind, is_there in (has_line | {"d": any(each.is_dark for each, _ in series)}).items():
        if not is_there:
            raise InputError(f"{path}: has no line '{_FORMS[kind]}', which an EMVA 1288 descriptor needs")
    bits, width, height = map(int, form)
    whole = [replace(each, files=tuple(files)) for each, files in series]
    return SensorFrames(str(path), whole, bits, (height, width), follows_standard=True)


def _numbers(place: str, kind: str, text: str) -> list[float]:
    """A comma is a decimal point."""
    try:
        numbers = [float(word.replace(",", ".")) for word in text.partition("#")[0].split()]
    except ValueError:
        numbers = []
    if len(numbers) != _FORMS[kind].count(" ") or not all(0 <= each < _MAX_NUMBER for each in numbers):
        raise InputError(f"{place}: expected '{_FORMS[kind]}', got {f'{kind} {text}'!r:.60}")
    return numbers


def _image(place: str, folder: Path, name: str) -> Path:
    path = folder / name.strip('"').replace("\\", "/")
    try:
        if path.is_file():
            return path
    except OSError as error:
        raise InputError(f"{place}: {path} cannot be read: {error.strerror}") from error
    raise InputError(f"{place}: there is no file {path}")
