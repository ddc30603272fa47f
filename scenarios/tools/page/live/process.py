"""`run --view`, on the side of the page: a process that is sent captures, and serves the latest of them."""

import os
import pickle
import sys
import threading
import time
from collections import deque
from contextlib import closing, suppress
from dataclasses import dataclass, replace

from pydantic import BaseModel

from eyeshine.hardware.support.errors import ResourceError
from eyeshine.hardware.support.threads import one_thread
from eyeshine.scenarios.tools.page.live.capture import LiveCapture
from eyeshine.scenarios.tools.page.server import PageServer, Routes
from eyeshine.scenarios.tools.page.views import Findings, Frames

KEPT_BYTES, KEPT_CAPTURES = 200_000_000, 1000  # for stepping back
_NEWS_PATIENCE_S, _PARTING_S = 5.0, 2.0  # the second is for an open page to fetch the last capture


class LiveQuestion(BaseModel):
    capture: int | None = None  # or else the latest, once that is later than `after`
    after: int = -1
    person: int = 0
    with_stages: bool = False


@dataclass(frozen=True)
class LiveAnswer:
    has_ended: bool
    first: int = 0
    last: int = 0
    capture: int | None = None  # None if there is nothing new
    frames: Frames | None = None
    findings: Findings | None = None


class Captures:
    """The latest ones. Any thread may call."""

    def __init__(self) -> None:
        self._kept, self._has_ended = deque[LiveCapture](maxlen=KEPT_CAPTURES), False
        self._news, self.was_asked = threading.Condition(), False

    def add(self, shown: LiveCapture | None) -> None:
        """None ends the run."""
        with self._news:
            if shown is None:
                self._has_ended = True
            else:
                self._kept.append(shown)
                while len(self._kept) > 1 and sum(each.size_bytes for each in self._kept) > KEPT_BYTES:
                    self._kept.popleft()
            self._news.notify_all()

    def answer(self, given: bytes) -> LiveAnswer:
        question, self.was_asked = LiveQuestion.model_validate_json(given), True
        with self._news:
            self._news.wait_for(lambda: self._has_ended or self._chosen(question), _NEWS_PATIENCE_S)
            shown, kept, has_ended = self._chosen(question), list(self._kept), self._has_ended
        if shown is None:
            return LiveAnswer(has_ended)
        findings = shown.findings(question.person, question.with_stages)
        frames = shown.frames()
        if flash := _flash_before(shown, kept):
            frames = frames.with_flash(flash.frames(), flash.number)
            lit = [shape for shape in flash.shapes() if shape.frame not in shown.capture.frames]
            findings = replace(findings, shapes=findings.shapes + lit)
        return LiveAnswer(has_ended, kept[0].number, kept[-1].number, shown.number, frames, findings)

    def _chosen(self, question: LiveQuestion) -> LiveCapture | None:
        if (wanted := question.capture) is not None:
            return min(self._kept, key=lambda each: abs(each.number - wanted), default=None)
        return self._kept[-1] if self._kept and self._kept[-1].number > question.after else None


def _flash_before(shown: LiveCapture, kept: list[LiveCapture]) -> LiveCapture | None:
    """For a capture between flashes. A rig with relays flashes too seldom for the page to catch it."""
    for each in reversed(kept[: kept.index(shown) + 1]):
        if each.capture.is_whole or not each.capture.continues:
            return each if each.capture.is_whole and each is not shown else None
    return None


@one_thread
def main(port: int, is_private: bool) -> None:
    if hasattr(os, "nice"):
        os.nice(10)  # the run comes first
    captures = Captures()
    routes: Routes = {"start": lambda _: {"mode": "live"}, "live": captures.answer}
    try:
        server = PageServer(routes, port, is_private)
    except ResourceError as error:
        return print(error)
    with closing(server):
        print(server.url, flush=True)
        with suppress(EOFError, pickle.UnpicklingError):  # the run, which alone can write here, has gone
            while True:
                captures.add(pickle.load(sys.stdin.buffer))
        captures.add(None)
        if captures.was_asked:
            time.sleep(_PARTING_S)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2] == "private")
