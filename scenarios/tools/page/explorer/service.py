"""Answers the explorer's page. One thread renders, and a page's newer case interrupts its older one."""

import queue
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from pydantic import BaseModel, Field

from eyeshine.hardware.support.threads import one_thread
from eyeshine.scenarios.running.isolation import Isolation
from eyeshine.scenarios.tools.page.explorer.controls import ControlGroup, details_of, texts_of
from eyeshine.scenarios.tools.page.explorer.editing import CaseChoice, EditedCase
from eyeshine.scenarios.tools.page.explorer.showing import ShownCase
from eyeshine.scenarios.tools.page.explorer.starts import Start
from eyeshine.scenarios.tools.page.explorer.verdicts import Mark, capture_badness
from eyeshine.scenarios.tools.page.server import Routes
from eyeshine.scenarios.tools.page.views import Findings, Frames

PAGES_KEPT = 3  # tabs whose cases stay rendered
_SIGNAL_LATENCY_S = 0.5  # a wait without an end would not see Ctrl-C on every system


class Question(BaseModel):
    page: str = ""
    revision: int = 0  # it grows with each change of the page's case
    choice: CaseChoice = CaseChoice()
    methods: list[str] = Field(default=["fused"], min_length=1)  # the first is the one asked about
    capture: int = Field(default=0, ge=0)
    subject: int | None = None
    with_frames: bool = True
    with_stages: bool = False


@dataclass(frozen=True)
class ScenarioEntry:
    name: str
    description: str
    cases: int
    method: str


@dataclass(frozen=True)
class OpenedCase:
    groups: list[ControlGroup]
    reported_worst: int | None  # the capture, if a report has this case
    is_failure: bool


@dataclass(frozen=True)
class Begun:
    captures: int
    methods: list[str]
    texts: dict[str, str]  # of the controls, since one setting may change another's default
    details: list[str]  # of their groups
    frames: Frames | None  # of the first capture, if they can be had before any method has run


@dataclass(frozen=True)
class Stepped:
    mark: Mark
    worst: int  # of the captures played so far
    frames: Frames | None


class _Outdated(Exception):
    """The page that asked has moved on to another case."""


class Explorer:
    def __init__(self, starts: list[Start], first: int, case: int, isolation: Isolation) -> None:
        self._starts, self._first, self._case, self._isolation = starts, first, case, isolation
        self._jobs = queue.SimpleQueue[tuple[Callable[[Question], object], Question, Future[object]] | None]()
        self._revisions: dict[str, int] = {}
        self._shown: dict[str, ShownCase] = {}
        self._answering = Question()

    @property
    def routes(self) -> Routes:
        return {
            "start": lambda _: self._start(),
            "open": partial(self._at_once, self._opened),
            "scenario": partial(self._at_once, lambda case, method: case.saved_scenario(method)),
            "rig": partial(self._at_once, lambda case, _: case.saved_rig()),
            "begin": partial(self._in_turn, self._begun),
            "step": partial(self._in_turn, self._stepped),
            "findings": partial(self._in_turn, self._findings),
        }

    @one_thread
    def serve(self) -> None:
        """Renders on the calling thread, since OpenGL keeps to one, until stopped or interrupted."""
        while True:
            with suppress(queue.Empty):
                if (job := self._jobs.get(timeout=_SIGNAL_LATENCY_S)) is None:
                    return
                self._do(*job)

    def stop(self) -> None:
        self._jobs.put(None)

    def _do(self, work: Callable[[Question], object], question: Question, answer: Future[object]) -> None:
        self._answering = question
        try:
            self._check_wanted()
            answer.set_result(work(question))
        except _Outdated:
            answer.set_result(None)
        except Exception as error:
            answer.set_exception(error)

    def _at_once(self, work: Callable[[EditedCase, str], object], given: bytes) -> object:
        question = Question.model_validate_json(given)
        return work(EditedCase(self._starts, question.choice), question.methods[0])

    def _in_turn(self, work: Callable[[Question], object], given: bytes) -> object:
        question, answer = Question.model_validate_json(given), Future[object]()
        self._revisions[question.page] = max(self._revisions.get(question.page, 0), question.revision)
        self._jobs.put((work, question, answer))
        return answer.result()

    def _check_wanted(self) -> None:
        if self._answering.revision < self._revisions[self._answering.page]:
            raise _Outdated

    def _shown_for(self, question: Question) -> ShownCase:
        shown = self._shown.pop(question.page, None)
        if shown is None or shown.edited.choice != question.choice:
            if shown:
                shown.close()
            shown = ShownCase(EditedCase(self._starts, question.choice), self._isolation, self._check_wanted)
        self._shown[question.page] = shown
        if len(self._shown) > PAGES_KEPT:
            self._shown.pop(next(iter(self._shown))).close()
        return shown

    def _start(self) -> dict[str, Any]:
        scenarios = [
            ScenarioEntry(each.scenario.name, each.description, len(each.scenario), each.options.name)
            for each in self._starts
        ]
        return {"mode": "explore", "scenarios": scenarios, "scenario": self._first, "case": self._case}

    @staticmethod
    def _opened(case: EditedCase, _: str) -> OpenedCase:
        scores = [score for score in case.start.scores if score.case == case.index]
        worst = max(
            scores, key=partial(capture_badness, limits=case.limits(case.start.options.name)), default=None
        )
        return OpenedCase(case.groups, worst.capture if worst else None, case.start.is_failure)

    def _begun(self, question: Question) -> Begun:
        shown = self._shown_for(question)
        shown.playback(question.methods[0])  # which may not suit the rig
        frames = shown.first_frames() if question.with_frames else None
        case = shown.edited.case
        return Begun(case.sequence.captures, shown.edited.methods, texts_of(case), details_of(case), frames)

    def _stepped(self, question: Question) -> Stepped:
        shown = self._shown_for(question)
        playback = shown.playback(question.methods[0])
        step = playback.step_toward(min(question.capture, shown.edited.case.sequence.captures - 1))
        is_wanted = question.with_frames and step.score.capture == question.capture
        frames = shown.frames(question.methods[0], step) if is_wanted else None
        return Stepped(Mark.of(step.score), playback.worst[1], frames)

    def _findings(self, question: Question) -> Findings:
        shown = self._shown_for(question)
        return shown.findings(question.methods, question.capture, question.subject, question.with_stages)
