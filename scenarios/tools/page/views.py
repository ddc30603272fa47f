"""The two halves in which the page is sent a capture: its frames, and what was made of them."""

from dataclasses import dataclass, replace

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.capture import Capture
from eyeshine.hardware.capturing.device_log import Activity
from eyeshine.scenarios.report.lanes import Timeline
from eyeshine.scenarios.report.overlays import Shape
from eyeshine.scenarios.tools.page.pictures import Tile, frame_pictures
from eyeshine.scenarios.tools.page.readout import Readout, rig_words
from eyeshine.scenarios.tools.page.space import RigView
from eyeshine.scenarios.tools.page.timeline import timeline_of
from eyeshine.scenarios.tools.page.zoom import ZoomRegion


@dataclass(frozen=True)
class Frames:
    rig: str  # in words
    pictures: list[Tile]
    timeline: Timeline | None

    @classmethod
    def of(cls, capture: Capture | None, activity: Activity, calibration: Calibration | None) -> "Frames":
        """With no capture, the devices have failed."""
        words = rig_words(capture, calibration)
        if capture is None:
            return cls(words, [], None)
        return cls(words, frame_pictures(capture), timeline_of(capture, activity))

    def with_flash(self, flash: "Frames", number: int) -> "Frames":
        """For a capture between flashes: with the NIR frames and the timeline of an earlier one."""
        note, pairs = (
            f"of the last flash, in capture {number}",
            zip(self.pictures, flash.pictures, strict=True),
        )
        pictures = [
            own if own.values else replace(earlier, note=note, is_earlier=True) for own, earlier in pairs
        ]
        words = f"This capture had no flash. The timeline is that of capture {number}."
        timeline = flash.timeline and replace(flash.timeline, notes=[words, *flash.timeline.notes])
        return Frames(self.rig, pictures, timeline)


@dataclass(frozen=True)
class Findings:
    readout: Readout
    shapes: list[Shape]
    regions: dict[str, ZoomRegion]  # of the chosen person, by camera
    space: RigView | None  # a camera with no calibration has no place
    stages: list[Tile]  # if they were asked for
    events: Timeline | None = None  # of the captures that have been played
