"""Runs a rig's pattern of lights and exposures, on any devices. Zhou et al.'s (section 3.A) is one such."""

from collections.abc import Callable

import numpy as np

from eyeshine.hardware.capture import Capture, Frame
from eyeshine.hardware.capturing.auto_exposure import ExposureControl
from eyeshine.hardware.capturing.flashing import FlashBudget
from eyeshine.hardware.capturing.thermal_video import ThermalVideo
from eyeshine.hardware.devices import Devices
from eyeshine.hardware.rig.schedule import ScheduledStep
from eyeshine.hardware.rig.timing import STROBE_MARGIN_S, TRIGGER_MARGIN_S, Timing
from eyeshine.hardware.support.errors import DeviceError, SpoiltError

FLASH_ATTEMPTS = 5
EXPOSURE_TRIALS = 7  # before the first capture, for an automatic exposure to settle
FETCH_PATIENCE_S = 0.15
UNLIT_SHARE = 0.12
LEAST_LIGHT = 0.01  # of full scale; below it in every frame, the pipeline tells a dead camera from dead lamps

# Given two successive frames of the first thermal camera, the earlier first: is a flash worth it?
FlashPolicy = Callable[[Frame, Frame], bool]


class FlashSequencer:
    """Relays wear, so a rig that has them and a thermal camera flashes only when the policy asks."""

    def __init__(self, devices: Devices, timing: Timing, should_flash: FlashPolicy = lambda *_: True) -> None:
        self._devices, self._timing, self._should_flash = devices, timing, should_flash
        self._schedule, self.budget = devices.schedule, FlashBudget(devices, timing)
        self._controls = {name: ExposureControl(each) for name, each in self._schedule.exposures.items()}
        self._videos = [
            ThermalVideo(name, camera, devices.clock, timing.thermal_delay_s)
            for name, camera in devices.thermal.items()
        ]
        self._has_captured, self._pattern_began_s = False, np.inf

    def capture(self) -> Capture:
        """Every frame of the pattern, or the thermal ones alone if a flash is not allowed or not wanted."""
        continues, self._has_captured = self._has_captured, True
        fault = ""
        for attempt in range(FLASH_ATTEMPTS):
            if attempt:
                self._devices.clock.sleep(self.budget.wait_s)
            try:
                return Capture(
                    self._frames(continues, is_retry=attempt > 0), self._schedule.sources, continues
                )
            except SpoiltError as error:
                fault = str(error)
        raise DeviceError(f"no whole capture in {FLASH_ATTEMPTS} attempts; in the last, {fault}")

    def turn_s(self, latest: Capture) -> float:
        """When the latest capture would have been asked for, had it come with no trials or waiting."""
        return latest.time_s if self._videos else self._pattern_began_s

    def _frames(self, continues: bool, is_retry: bool) -> dict[str, Frame]:
        schedule, videos = self._schedule, self._videos
        if videos and (is_retry or not continues or self._waits_for_thermal):
            pacer = self._pacer
            for video in (video for video in videos if video is not pacer):
                if is_retry or not continues:
                    video.live_frames(continues)
                else:
                    video.camera.arm()
            earlier, latest = pacer.live_frames(continues)
            is_unwanted = schedule.has_relays and (
                self.budget.wait_s > 0 or not self._should_flash(earlier, latest)
            )
            if is_unwanted or not schedule.steps:
                return {
                    each.name: latest if each is pacer else each.nearest(latest.time_s) for each in videos
                }
        else:
            for video in videos:
                video.camera.arm()
        for _ in range(1 if continues else EXPOSURE_TRIALS):
            nir = self._pattern()
            are_settled = [control.adapt(self._of(name, nir)) for name, control in self._controls.items()]
            if all(are_settled):
                break
        latest_s = nir[next(iter(schedule.steps[-1].frames.values()))].time_s
        thermal = {video.name: video.nearest(latest_s) for video in videos}
        self._check_lit(nir)
        return nir | thermal

    @property
    def _pacer(self) -> ThermalVideo:
        """The one whose frames the policy judges, or with no relays the slowest."""
        slowest = max(self._videos, key=lambda video: video.camera.period_s)
        return self._videos[0] if self._schedule.has_relays else slowest

    @property
    def _waits_for_thermal(self) -> bool:
        """A pattern then starts as a thermal frame arrives, which keeps the two close in time."""
        if self._schedule.has_relays:
            return True
        # A slow camera's frame nearest to a pattern that began now would be the one that it has just given.
        next_is_nearer = self._pacer.camera.period_s < 2 * (
            self._timing.thermal_delay_s + self._schedule.usual_span_s
        )
        if next_is_nearer and self._pacer.has_just_given_frame_after(self._pattern_began_s):
            return False
        pattern_s = sum(
            max(self._schedule.exposures[name].period_s for name in step.frames)
            for step in self._schedule.steps
        )
        return self._pacer.camera.period_s > 1.01 * pattern_s

    def _pattern(self) -> dict[str, Frame]:
        lights, clock, timing = self._devices.lights, self._devices.clock, self._timing
        frames, closed_at_s, exposed = dict[str, Frame](), dict[str, float](), None
        strobed_s = sum(self._lit_s(step) for step in self._schedule.steps if step.strobes)
        with self.budget.flash(strobed_s):
            self._pattern_began_s = clock.now_s()
            for step in self._schedule.steps:
                settle_s = timing.lamp_settle_s if set(step.relays) != closed_at_s.keys() else 0.0
                for light in [light for light in closed_at_s if light not in step.relays]:
                    lights.switch(light, False)
                    del closed_at_s[light]
                closing = [light for light in step.relays if light not in closed_at_s]
                if exposed and closing and not self._can_overlap(exposed, closing):
                    frames |= self._fetch(exposed, np.inf)
                    exposed = None
                for light in closing:
                    lights.switch(light, True)
                    closed_at_s[light] = clock.now_s()
                settled_s = clock.now_s() + settle_s
                if exposed:
                    # The transfer overlaps the relays' change, but may not make a pulse too long.
                    off_by_s = min(closed_at_s.values(), default=np.inf) + timing.max_pulse_s
                    frames |= self._fetch(exposed, off_by_s - self._lit_s(step) - 2 * TRIGGER_MARGIN_S)
                clock.sleep(max(settled_s - clock.now_s(), 0.0))
                self._expose(exposed := step)
        frames |= self._fetch(self._schedule.steps[-1], np.inf)
        self._check_times(frames)
        return frames

    def _can_overlap(self, exposed: ScheduledStep, closing: list[str]) -> bool:
        """Whether relays that close now would still open in time, after the wait for a step's frames."""
        wait_s = self._schedule.cycle_s(exposed) - self._lit_s(exposed)
        return wait_s + max(map(self._schedule.held_s, closing)) < self._timing.max_pulse_s

    def _lit_s(self, step: ScheduledStep) -> float:
        longest_s = max(
            self._controls[name].exposure_s + self._schedule.exposures[name].readout_s for name in step.frames
        )
        return longest_s + (TRIGGER_MARGIN_S if step.relays else STROBE_MARGIN_S if step.strobes else 0.0)

    def _expose(self, step: ScheduledStep) -> None:
        for light in step.strobes:
            self._devices.lights.switch(light, True)
        for name in step.frames:
            self._devices.nir[name].trigger(self._controls[name].exposure_s)
        if self._schedule.switched:
            self._devices.clock.sleep(self._lit_s(step))
        for light in step.strobes:
            self._devices.lights.switch(light, False)

    def _fetch(self, step: ScheduledStep, deadline_s: float) -> dict[str, Frame]:
        frames, clock = {}, self._devices.clock
        slowest_s = max(self._schedule.exposures[name].period_s for name in step.frames)
        deadline_s = min(deadline_s, clock.now_s() + max(FETCH_PATIENCE_S, 2 * slowest_s))
        for camera, name in step.frames.items():
            frame = self._devices.nir[camera].fetch(max(deadline_s - clock.now_s(), 0.0))
            if frame is None:
                raise SpoiltError(f"{camera} lost its frame {name}")
            frames[name] = Frame(frame.pixels, frame.time_s, self._controls[camera].exposure_s)
        return frames

    def _check_times(self, frames: dict[str, Frame]) -> None:
        timing, schedule = self._timing, self._schedule
        lengths_s = {
            name: self._controls[camera].exposure_s + schedule.exposures[camera].readout_s
            for step in schedule.steps
            for camera, name in step.frames.items()
        }
        starts_s = {name: frame.time_s - lengths_s[name] / 2 for name, frame in frames.items()}
        span_s = max(starts_s[name] + lengths_s[name] for name in frames) - min(starts_s.values())
        skew_s = max(np.ptp([starts_s[name] for name in step.frames.values()]) for step in schedule.steps)
        if span_s > (timing.max_pair_s or 1.5 * schedule.usual_span_s + max(0.01, 2 * timing.max_skew_s)):
            raise SpoiltError(f"the pattern took {span_s:.3f} s, past max_pair_s")
        if skew_s > timing.max_skew_s:
            raise SpoiltError(f"the cameras were {skew_s:.4f} s apart, past max_skew_s")

    def _check_lit(self, frames: dict[str, Frame]) -> None:
        """A camera's flashed frames are under lamps of like power, so a far darker one missed its flash."""
        sources = self._schedule.sources
        for camera in self._controls:
            own = (name for name in frames if sources[name].camera == camera)
            names = [name for name in own if sources[name].switching == "relay"]
            if len(names) < 2:
                continue
            levels = np.array([np.percentile(frames[name].pixels[::8, ::8], [1, 97]) for name in names])
            light = (levels[:, 1] - levels[:, 0].min()) / frames[names[0]].full_scale
            if light.min() < UNLIT_SHARE * light.max() and light.max() > LEAST_LIGHT:
                late = sources[names[light.argmin()]].lights[0]
                raise SpoiltError(f"the {late} lamps were late or did not light; is lamp_settle_s too short?")

    def _of(self, camera: str, frames: dict[str, Frame]) -> list[Frame]:
        return [frame for name, frame in frames.items() if self._schedule.sources[name].camera == camera]
