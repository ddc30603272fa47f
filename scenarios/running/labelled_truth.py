"""A file of labels as a recording's truth about events, gaze zones and closed eyes."""

from dataclasses import dataclass
from pathlib import Path

from eyeshine.hardware.formats.labels import Labelled, can_be_warned_of, read_labels
from eyeshine.hardware.formats.recording import Recording
from eyeshine.hardware.formats.time_tables import check_rising
from eyeshine.hardware.support.errors import InputError
from eyeshine.hardware.support.words import listed
from eyeshine.scenarios.scoring.scores import Need

LABELLED = Need.EVENTS | Need.ZONES | Need.LIDS


@dataclass(frozen=True)
class LabelledTruth:
    by_capture: dict[int, Labelled]
    has: Need
    warnings: list[str]


def read_labelled_truth(path: Path, offset_s: float, recording: Recording) -> LabelledTruth:
    """Whatever is wrong with it is found before any time is spent on the pipeline."""
    labels, times_s = read_labels(path, offset_s), recording.times_s()
    folders, spans = [*recording.capture_folders.values()], labels.spans
    check_rising(times_s, lambda index: f"--events needs a recording on one clock: {folders[index]}")
    if not any(span.places_in(times_s) for span in spans):
        first_s, last_s = min(span.start_s for span in spans), max(span.end_s for span in spans)
        raise InputError(
            f"{path}: has no label at any capture's time: it runs from {first_s:.3f} to {last_s:.3f} s, "
            f"and the recording from {times_s[0]:.3f} to {times_s[-1]:.3f} s; "
            "--truth-offset-s adds to its times"
        )
    expected = [(span.line, each) for span in spans for each in span.events if each.within_s is not None]
    warnings = (
        [f"{path} has columns that are not read: {listed(labels.unread):.200}"] if labels.unread else []
    )
    if unseen := [line for line, event in expected if not can_be_warned_of(event, times_s)]:
        warnings.append(
            f"{len(unseen)} of {len(expected)} events in {path} are not scored, since there is no capture "
            f"between their start and their deadline; the first is on line {unseen[0]}"
        )
    has = Need.NOTHING
    for need, is_given in zip(LABELLED, (labels.has_events, labels.has_zones, labels.has_lids), strict=True):
        has |= need if is_given else Need.NOTHING
    return LabelledTruth(
        dict(zip(recording.capture_folders, labels.along(times_s), strict=True)), has, warnings
    )
