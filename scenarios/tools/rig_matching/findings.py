"""What a match found, as JSON and as text. The fields are the keys of its JSON."""

from collections import defaultdict
from dataclasses import asdict, dataclass
from typing import Any

from eyeshine.hardware.rig.keys import tidied
from eyeshine.hardware.support.words import listed, table_lines
from eyeshine.scenarios.tools.rig_matching.measures import MEASURES

HEADINGS = ("measure", "recording", "twin", "its people", "", "as advised")


@dataclass(frozen=True)
class MeasureRow:
    measure: str
    recorded: float
    rendered: float  # the middle one of the twin's people
    among_people: tuple[float, float]  # the least and the greatest
    differs: bool
    as_advised: float | None
    still_differs: bool

    @property
    def cells(self) -> tuple[str, ...]:
        shown = MEASURES[self.measure].form.format
        advised = "" if self.as_advised is None else shown(self.as_advised)
        return (
            MEASURES[self.measure].label,
            *map(shown, (self.recorded, self.rendered)),
            " to ".join(map(shown, self.among_people)),
            "differs" if self.differs else "",
            f"{advised}, differs" if advised and self.still_differs else advised,
        )


@dataclass(frozen=True)
class FrameLikeness:
    frame: str
    camera: str  # as the rig calls it
    captures: list[int]  # whose faces were measured
    distance_mm: float  # from the lens
    measures: list[MeasureRow]
    unmeasured: dict[str, str]  # and why

    @property
    def title(self) -> str:
        count = len(self.captures)
        return f"{self.frame}: {count} face{'s' * (count > 1)}, about {self.distance_mm:.0f} mm away"

    @property
    def omissions(self) -> list[str]:
        labels = defaultdict(list)
        for name, why in self.unmeasured.items():
            labels[why].append(MEASURES[name].label)
        return [f"Not compared: {listed(own)}, since {why}." for why, own in labels.items()]


@dataclass(frozen=True)
class KeyAdvice:
    key: str  # its path in the rig file
    now: float | None
    to: float
    because: str

    @property
    def change(self) -> str:
        return f"{self.to:g}, from {'none' if self.now is None else format(self.now, 'g')}"


@dataclass(frozen=True)
class RigLikeness:
    recording: str
    rig: str | None  # None for the recording's own
    twin_version: int
    people: int
    frames: list[FrameLikeness]
    advice: list[KeyAdvice]
    remarks: list[str]
    page: str

    @property
    def title(self) -> str:
        rig = self.rig or "its own cameras, with the default sensors"
        return f"{self.recording} beside {self.people} of the twin's people under {rig}"

    @property
    def conclusion(self) -> str:
        rows = [row for frame in self.frames for row in frame.measures]
        if self.advice:
            return "Change these keys of the rig file:"
        if any(row.differs for row in rows):
            return "No key that was tried closes the gap."
        return "Nothing to change: no measure differs by more than people do."

    def as_json(self) -> dict[str, Any]:
        return tidied(asdict(self))

    def as_text(self) -> str:
        lines = [self.title]
        for frame in self.frames:
            rows = [HEADINGS, *(row.cells for row in frame.measures)]
            table = table_lines([row if self.advice else row[:-1] for row in rows]) if frame.measures else []
            lines += ["", frame.title, *table, *frame.omissions]
        lines += ["", self.conclusion]
        for each in self.advice:
            lines += [f"  {each.key}: {each.change}", f"    {each.because}"]
        return "\n".join([*lines, *(f"note: {each}" for each in self.remarks), f"Pictures: {self.page}"])


def to_two_digits(value: float) -> float:
    """A face tells no more."""
    return float(f"{round(value, 3):.2g}")
