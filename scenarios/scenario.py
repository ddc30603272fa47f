"""Scenario files, and the cases that they stand for (docs/scenarios.md)."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import ConfigDict, Field, ValidationError

from hardware.calibration import Calibration
from hardware.documents import Document, Key, Settings, unknown_key
from hardware.errors import InputError
from scenarios import variation
from scenarios.limits import Limit, read_limits
from twin import noise
from twin.renderers import RendererName
from twin.rig import Rig
from twin.scene import Scene, Stream
from twin.world import World

BUILT_IN = Path(__file__).parent / "builtin"
MAX_CAPTURES = 100_000
_REDRAWS = 100  # of a case in which a normal distribution left a setting's range

# How a subject's settings vary where a scenario does not fix them. The rest vary with identity and sitting.
AS_IN_LIFE = {
    "distance_mm": {"uniform": [600, 1500]},
    "yaw_deg": {"uniform": [-30, 30]},
    "pitch_deg": {"uniform": [-20, 20]},
    "roll_deg": {"uniform": [-15, 15]},
    "gaze_yaw_deg": {"normal": [0, 15]},
    "gaze_pitch_deg": {"normal": [0, 10]},
}
_LIFE = variation.parse(Document("defaults", AS_IN_LIFE), AS_IN_LIFE)


class Sequence(Settings):
    captures: int = Field(default=1, ge=1, le=MAX_CAPTURES)
    interval_s: float = Field(default=0.1, ge=0, le=3600)


class Header(Settings):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    format_version: Literal[1] = 1
    name: str | None = Field(default=None, min_length=1, max_length=200)
    description: str = Field(default="", max_length=2000)
    seed: int = Field(default=0, ge=0)
    count: int = Field(default=20, ge=1)
    sequence: Sequence = Sequence()
    limits: dict[str, Any] | None = None
    subjects: Any = Field(default_factory=lambda: [{}])
    environment: Any = None
    rig: Any = None


class _Setup(Scene):
    rig: Rig = Rig()


@dataclass(frozen=True)
class Case:
    index: int
    seed: int
    scene: Scene
    rig: Rig
    sequence: Sequence

    def world(self, renderer: RendererName = "raycast", stream: Stream = "evaluation") -> World:
        return World(self.scene, self.rig, self.seed, renderer, stream)

    def believed_calibration(self) -> Calibration:
        return self.rig.believed_calibration(noise.stream(self.seed, "calibration"))


class Scenario:
    def __init__(self, document: Document, reference: str, seed: int | None = None) -> None:
        """`reference` is what names this scenario on a command line."""
        if not isinstance(document.data, dict):
            raise document.error([], "expected a scenario: keys such as name, subjects and limits")
        header = document.validate(Header)
        self._document, self._folder, self.reference = document, Path(document.source).parent, reference
        self.name, self.description = header.name or Path(reference).stem, header.description
        self.seed = header.seed if seed is None else seed
        self.is_reseeded = self.seed != header.seed
        self.sequence, self._count = header.sequence, header.count
        self.limits: list[Limit] = read_limits(document, header.limits or {})

        varied = {key: value for key, value in document.data.items() if key in _Setup.model_fields}
        varied = {key: value for key, value in varied.items() if value is not None or key == "subjects"}
        self._varied = variation.parse(document, {**varied, "subjects": header.subjects})
        self._rigs: dict[str, Rig] = {}
        captures = self._varied.combinations * self._count * self.sequence.captures
        if captures > MAX_CAPTURES:
            raise document.error(
                ["count"], f"makes {captures:,} captures, past the limit of {MAX_CAPTURES:,}"
            )
        for probe in self._varied.probes():
            _check_meshes(document.validate(_Setup, self._with_files(probe)))

    @classmethod
    def load(cls, reference: str, seed: int | None = None) -> "Scenario":
        """From a file, or by a built-in name."""
        names = built_in_names()
        if Path(reference).is_file() or reference.lower() not in names:
            if not Path(reference).exists():
                hint = unknown_key(reference, names).removeprefix("unknown key; ")
                raise InputError(f"{reference}: no such file or built-in scenario; {hint}")
            return cls(Document.read(Path(reference)), reference, seed)
        return cls(Document.read(BUILT_IN / f"{reference.lower()}.yaml"), reference.lower(), seed)

    def __len__(self) -> int:
        return self._varied.combinations * self._count

    def indices(self, only: int | None) -> range:
        if only is not None and not 0 <= only < len(self):
            raise InputError(f"{self.reference}: has cases 0 to {len(self) - 1}, not {only}")
        return range(len(self)) if only is None else range(only, only + 1)

    def case(self, index: int) -> Case:
        """Depends on the seed and the index alone."""
        for attempt in range(_REDRAWS):
            streams = partial(_stream, (self.seed, index, attempt))
            data = self._with_files(self._varied.draw(index // self._count, streams))
            for number, subject in enumerate(data["subjects"]):
                subject |= _LIFE.draw(0, partial(_stream, (self.seed, index, attempt, number))) | subject
            try:
                setup = _Setup.model_validate(data)
                break
            except ValidationError:
                continue
        else:
            setup = self._document.validate(_Setup, data)
        seed = int(noise.stream(self.seed, index).integers(2**63))
        return Case(
            index,
            seed,
            Scene(subjects=setup.subjects, environment=setup.environment),
            setup.rig,
            self.sequence,
        )

    def _with_files(self, data: dict[str, Any]) -> dict[str, Any]:
        """Follows the paths in a drawn case, which are relative to the scenario's file."""
        data = dict(data)
        if isinstance(data["subjects"], list):
            data["subjects"] = [_with_path(subject, "mesh", self._folder) for subject in data["subjects"]]
        rig = data.get("rig")
        if isinstance(rig, str):
            if rig not in self._rigs:
                self._rigs[rig] = read_rig(self._folder / rig)
            data["rig"] = self._rigs[rig]
        elif rig is not None:
            data["rig"] = _with_calibration(rig, self._folder)
        return data

    def on_rig(self, path: Path) -> "Scenario":
        """The same scenario with a rig file in place of its own rig."""
        document = Document(self._document.source, self._document.data | {"rig": str(path.resolve())})
        return Scenario(document, self.reference, self.seed)


def built_in_names() -> list[str]:
    return sorted(path.stem for path in BUILT_IN.glob("*.yaml"))


def read_rig(path: Path | None) -> Rig:
    """Without a file, the paper's rig."""
    if path is None:
        return Rig()
    document = Document.read(path)
    return document.validate(Rig, _with_calibration(document.data, path.parent))


def _with_calibration(rig: Any, folder: Path) -> Any:
    if isinstance(rig, dict) and isinstance(rig.get("calibration"), str):
        return rig | {"calibration": Calibration.read(folder / rig["calibration"])}
    return rig


def _with_path(data: Any, key: str, folder: Path) -> Any:
    if isinstance(data, dict) and isinstance(data.get(key), str):
        return data | {key: folder / data[key]}
    return data


def _check_meshes(scene: Scene) -> None:
    for subject in scene.subjects:
        if subject.mesh is not None:
            from twin.head_file import read_head  # trimesh is slow to import

            read_head(subject.mesh)


def _stream(prefix: tuple[int, ...], key: Key) -> np.random.Generator:
    return noise.stream(*prefix, *map(str, key))
