"""Warnings of poorly exposed frames, which no metric would name as the cause of poor results."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from eyeshine.hardware.face.truth import ExposureFault

_ADVICE = {
    "nearly_black": "give it more light or a longer exposure",
    "burnt_out": "give it less light or a shorter exposure",
}


@dataclass(frozen=True)
class FrameWarning:
    frame: str
    fault: ExposureFault
    cases: int
    share_of_cases: float

    def __str__(self) -> str:
        share = f"{100 * self.share_of_cases:.3g} % of cases ({self.cases})"
        return f"the frame {self.frame} is {self.fault.replace('_', ' ')} in {share}; {_ADVICE[self.fault]}"


def frame_warnings(cases: Sequence[Sequence[Mapping[str, ExposureFault]]]) -> list[FrameWarning]:
    """From the faults of each capture of each case. The commonest come first."""
    counts = Counter(
        pair for case in cases for pair in sorted({pair for faults in case for pair in faults.items()})
    )
    return [FrameWarning(*pair, count, count / len(cases)) for pair, count in counts.most_common()]
