"""One edited case: its world, each method's playback of it, and what the page is sent of a capture."""

from collections.abc import Callable, Sequence

import numpy as np

from eyeshine.hardware.support.errors import InputError
from eyeshine.pipeline.results import Face
from eyeshine.scenarios.report.findings import findings_in
from eyeshine.scenarios.report.observation import Observation
from eyeshine.scenarios.report.stages import ACCURATE_DEG, failed_stage
from eyeshine.scenarios.running.isolation import Isolation
from eyeshine.scenarios.running.runner import CaseResult, judged
from eyeshine.scenarios.scoring.pose import match
from eyeshine.scenarios.tools.page.explorer.editing import EditedCase
from eyeshine.scenarios.tools.page.explorer.playback import Playback, Step
from eyeshine.scenarios.tools.page.explorer.shared_world import SharedWorld, first_capture
from eyeshine.scenarios.tools.page.explorer.truth_shapes import TRUTH, mesh_of, truth_shapes
from eyeshine.scenarios.tools.page.explorer.verdicts import errors_of, limit_words, verdict_on, worst_person
from eyeshine.scenarios.tools.page.overlays import Shape, found_shapes, label_shapes, regions_round
from eyeshine.scenarios.tools.page.pictures import Tile, difference_pictures, frontal_picture
from eyeshine.scenarios.tools.page.readout import MethodReadout, Readout, claims_of, reasons_of
from eyeshine.scenarios.tools.page.space import PoseModel, space_of
from eyeshine.scenarios.tools.page.views import Findings, Frames


class ShownCase:
    """A subject is counted among all of a scene's, and a person among those who are not pictures."""

    def __init__(
        self, edited: EditedCase, isolation: Isolation, before_each_image: Callable[[], None]
    ) -> None:
        self.edited, self._isolation, self._case = edited, isolation, edited.case
        self._world = SharedWorld(self._case, edited.start.options.renderer, before_each_image)
        self._playbacks: dict[str, Playback] = {}
        subjects = self._case.scene.subjects
        self._people = [number for number, each in enumerate(subjects) if each.shown_as == "person"]

    def playback(self, method: str) -> Playback:
        if method not in self._playbacks:
            options = self.edited.options(method)
            self._playbacks[method] = Playback(self._case, self._world, options, self._isolation)
        return self._playbacks[method]

    def first_frames(self) -> Frames | None:
        taken = first_capture(self._case, self._world)
        return Frames.of(*taken, self._world.cameras) if taken else None

    def frames(self, method: str, step: Step) -> Frames:
        frames = Frames.of(step.shown, step.activity, self._world.cameras)
        flash = self.playback(method).flash_before(step)
        return frames.with_flash(self.frames(method, flash), flash.score.capture) if flash else frames

    def findings(
        self, methods: Sequence[str], capture: int, subject: int | None, with_stages: bool
    ) -> Findings:
        """The first method's frames are the ones shown. With no subject, they are about the worst."""
        steps = {method: step for method in methods if (step := self.playback(method).kept(capture))}
        if len(steps) < len(methods):
            raise InputError(f"Capture {capture} is no longer at hand. Choose it again.")
        first, world = steps[methods[0]], self._world
        if subject is None or not 0 <= subject < len(self._case.scene.subjects):
            subject = self._people[worst_person(first.score) or 0] if self._people else 0
        person = self._people.index(subject) if subject in self._people else None
        alike = {method: step for method, step in steps.items() if _has_same_frames(step, first)}
        notes = self._notes(methods[0], first, person)
        notes += [
            f"{method} chose other flashes, so it had other frames and is not drawn."
            for method in steps
            if method not in alike and first.capture
        ]
        readouts = [self._readout(method, step, person) for method, step in steps.items()]
        poses = [
            PoseModel.of(TRUTH, name, each.rig_from_head)
            for name, each in zip(self._names, first.truths, strict=True)
        ]
        poses += [
            PoseModel.of(method, "", face.rig_from_head)
            for method, step in alike.items()
            for face in step.registration.faces
        ]
        return Findings(
            Readout(self._subject_names, subject, readouts, notes),
            self._shapes(first, alike),
            {} if person is None else regions_round(first.truths[person].rig_from_head, world.cameras),
            space_of(world.cameras, world.rig, poses, mesh_of(world, first.time_s)),
            self._stages(first, steps, person) if with_stages else [],
        )

    @property
    def _subject_names(self) -> list[str]:
        subjects = self._case.scene.subjects
        return [f"{'Person' if at in self._people else 'Picture'} {at}" for at in range(len(subjects))]

    @property
    def _names(self) -> list[str]:
        return [self._subject_names[subject] for subject in self._people]

    def _face(self, step: Step, person: int | None) -> Face | None:
        """With no person, the first of the false faces."""
        matched = match(self._world, step.truths, step.registration.faces)
        if person is None:
            return next((face for face in step.registration.faces if face not in matched), None)
        return matched[person]

    def _readout(self, method: str, step: Step, person: int | None) -> MethodReadout:
        face, errors = self._face(step, person), {} if person is None else errors_of(step.score.faces[person])
        reasons = reasons_of(face, step.registration.faults)
        return MethodReadout(method, verdict_on(step.score, person), errors, claims_of(face), reasons)

    def _notes(self, method: str, step: Step, person: int | None) -> list[str]:
        notes = self._failed_stage(method, step, person)
        if person is not None:
            truth = step.truths[person]
            yaw, pitch, roll = truth.rig_from_head.as_angles()
            notes.append(
                f"True yaw {yaw:z.1f}°, pitch {pitch:z.1f}°, roll {roll:z.1f}°; identity {truth.identity}."
            )
        faults = step.score.exposure_faults
        for fault in dict.fromkeys(faults.values()):
            frames = ", ".join(frame for frame in faults if faults[frame] == fault)
            notes.append(f"The face is {fault.replace('_', ' ')} in {frames}.")
        if len(scores := self.playback(method).scores) == self._case.sequence.captures:
            scenario, options = self.edited.scenario(method), self.edited.options(method)
            if scenario.limits:
                notes += limit_words(judged(scenario, options, [CaseResult(0, scores)]))
        return notes

    def _failed_stage(self, method: str, step: Step, person: int | None) -> list[str]:
        """As a report would name it."""
        if step.capture is None or verdict_on(step.score, person).grade == "right":
            return []
        findings = [
            each
            for each in findings_in(step.score)
            if each.subject in (person, None) and (each.kind != "error" or each.weight > ACCURATE_DEG)
        ]
        faces, believed = step.registration.faces, self.playback(method).calibration
        seen = Observation.in_twin(self._world, step.capture, step.truths, faces, method, believed)
        stage = failed_stage(findings[0], seen) if findings else None
        return [f"Failed at: {stage.name}. {stage.evidence}"] if stage else []

    def _shapes(self, first: Step, alike: dict[str, Step]) -> list[Shape]:
        if (capture := first.capture) is None:
            return []
        world, shapes = self._world, []
        for person, (name, truth) in enumerate(zip(self._names, first.truths, strict=True)):
            shapes += truth_shapes(world, capture, person, truth)
            if len(self._case.scene.subjects) > 1:
                shapes += label_shapes(TRUTH, name, truth.rig_from_head, capture, world.cameras)
        for method, step in alike.items():
            believed, matched = (
                self.playback(method).calibration,
                match(world, step.truths, step.registration.faces),
            )
            for face in step.registration.faces:
                shapes += found_shapes(method, face, capture, believed)
                if face not in matched:
                    shapes += label_shapes(method, "false face", face.rig_from_head, capture, believed)
        return shapes

    def _stages(self, first: Step, steps: dict[str, Step], person: int | None) -> list[Tile]:
        stages = difference_pictures(first.capture) if first.capture else []
        faces = {method: self._face(step, person) for method, step in steps.items()}
        stages += [
            frontal_picture(name, face.frontal)
            for name, face in faces.items()
            if face and face.frontal is not None
        ]
        truth = None if person is None else first.truths[person]
        if truth and truth.frontal is not None and truth.frontal_mask is not None:
            stages.append(frontal_picture(TRUTH, np.where(truth.frontal_mask, truth.frontal, np.nan)))
        return stages


def _has_same_frames(step: Step, other: Step) -> bool:
    if step.capture is None or other.capture is None:
        return False
    times_s = [
        {name: frame.time_s for name, frame in each.frames.items()} for each in (step.capture, other.capture)
    ]
    return times_s[0] == times_s[1]
