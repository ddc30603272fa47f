"""The page itself, on viser. A change asks for a new rendering; only the latest one is worked on."""

import html
import threading
import time
from dataclasses import replace
from functools import partial
from typing import Any

import viser

from eyeshine.hardware.documents import Document, as_yaml
from eyeshine.hardware.rig.description import Rig
from eyeshine.hardware.support.errors import InputError
from eyeshine.scenarios.execution.isolation import Isolation, WorkerLost, use_one_thread
from eyeshine.scenarios.execution.playing import Moment
from eyeshine.scenarios.explorer.controls import SCENE_CONTROLS, Control, rig_controls
from eyeshine.scenarios.explorer.drawing import draw_scene, errors_html, look_at_all, pictures_html
from eyeshine.scenarios.runner import Options
from eyeshine.scenarios.scenario import Case, Scenario

LOOPBACK = "127.0.0.1"


class _LocalServer(viser.ViserServer):
    def request_share_url(self, verbose: bool = True) -> None:
        """viser would open a tunnel to its maker's host for any page that asks, even with no share button."""


class Explorer:
    def __init__(
        self,
        scenarios: list[tuple[Scenario, Options]],
        first: int,
        case: int,
        port: int,
        isolation: Isolation,
    ) -> None:
        self._isolation = isolation
        self._scenarios = {f"{number}: {each[0].name}": each for number, each in enumerate(scenarios, 1)}
        self._changed, self._lock = threading.Event(), threading.Lock()
        self._server = _LocalServer(LOOPBACK, port, "Eyeshine", verbose=False)
        self._lay_out(list(self._scenarios)[first], case)
        self._open()

    @property
    def url(self) -> str:
        return f"http://{LOOPBACK}:{self._server.get_port()}"

    def serve(self) -> None:
        """Until interrupted."""
        use_one_thread()
        try:
            while self._changed.wait():
                self._changed.clear()
                try:
                    self._show()
                except (InputError, WorkerLost) as error:
                    self._pictures.content = ""
                    self._say(f"<b>{html.escape(str(error))}</b>")
        finally:
            self._server.stop()

    def _lay_out(self, name: str, case: int) -> None:
        gui, camera = self._server.gui, self._server.initial_camera
        gui.configure_theme(
            control_layout="fixed", control_width="large", show_logo=False, show_share_button=False
        )
        self._server.scene.set_up_direction("-y")
        camera.up = (0, -1, 0)
        self._errors = gui.add_html("")
        with gui.add_folder("Case", expand_by_default=len(self._scenarios) > 1 or case > 0):
            self._scenario = gui.add_dropdown("Scenario", list(self._scenarios), initial_value=name)
            self._case: Any = gui.add_number("Case", case, min=0, step=1)
            gui.add_button("Open").on_click(lambda _: self._open())
        self._method = gui.add_dropdown(
            "Method", list(dict.fromkeys([self._scenarios[name][1].method, "fused", "paper"]))
        )
        self._method.on_update(lambda _: self._changed.set())
        gui.add_button("Save as a scenario").on_click(self._save)
        self._handles: dict[Control, Any] = {}
        for number, (group, controls) in enumerate(SCENE_CONTROLS.items()):
            self._add_folder(group, controls, is_open=number < 2)
        self._rig_folders: list[Any] = []
        self._pictures = gui.add_html("")

    def _add_folder(self, title: str, controls: tuple[Control, ...], is_open: bool = False) -> Any:
        with self._server.gui.add_folder(title, expand_by_default=is_open) as folder:
            for control in controls:
                self._handles[control] = _widget(self._server.gui, control)
                self._handles[control].on_update(partial(self._edit, control))
        return folder

    def _offer_controls_of(self, rig: Rig) -> None:
        for folder in self._rig_folders:
            folder.remove()
        self._handles = {each: own for each, own in self._handles.items() if not each.path.startswith("rig.")}
        self._rig_folders = [self._add_folder(*group) for group in rig_controls(rig).items()]

    def _open(self) -> None:
        scenario, self._options = self._scenarios[self._scenario.value]
        self._case.value = index = min(max(int(self._case.value), 0), len(scenario) - 1)
        case, data = scenario.case(index), scenario.pinned(index)
        data["limits"] = scenario.limits_on_one_case(self._options.method)
        with self._lock:
            self._reference, self._data, self._rig = scenario.reference, data, case.rig
        self._offer_controls_of(case.rig)
        world = case.world()
        for camera in (
            self._server.initial_camera,
            *(each.camera for each in self._server.get_clients().values()),
        ):
            look_at_all(camera, world)
        people = world.people
        for control, handle in self._handles.items():
            handle.disabled = not people and control.path.startswith("subject")
            if not handle.disabled:
                handle.value = control.value_in(case, people[0].traits.identity if people else 0)
        self._changed.set()

    def _edit(self, control: Control, event: Any) -> None:
        if event.client is not None:  # and not `_open`
            with self._lock:
                self._data = control.applied_to(self._data, event.target.value, self._rig)
            self._changed.set()

    def _save(self, event: Any) -> None:
        """As a download, so that the page can write nothing on this machine."""
        event.client.send_file_download("explored.yaml", as_yaml(self._data).encode(), save_immediately=True)

    def _show(self) -> None:
        started, options = time.perf_counter(), replace(self._options, method=self._method.value)
        scenario = Scenario(Document(self._reference, self._data), self._reference)
        case = scenario.case(0)
        options.evaluator(scenario).check()
        world = case.world(options.renderer)
        if options.is_isolated:
            moment = options.guarded(partial(_first_moment, options, case), 1, self._isolation)
        else:
            moment = next(options.play(case, world))
        self._pictures.content = pictures_html(world, moment)
        self._say(errors_html(world, moment, time.perf_counter() - started))
        draw_scene(self._server.scene, world, moment)

    def _say(self, content: str) -> None:
        self._errors.content = (
            f'<div id="errors" style="padding: 0 .8em .6em; font-size: 14px">{content}</div>'
        )


def _first_moment(options: Options, case: Case) -> Moment:
    return next(options.play(case, case.world(options.renderer)))


def _widget(gui: Any, control: Control) -> Any:
    if control.span is None:
        return gui.add_dropdown(control.label, control.options)
    low, high, step = control.span
    if high > 1e5:
        return gui.add_number(control.label, 0, min=low, max=high, step=step)
    return gui.add_slider(control.label, float(low), float(high), float(step), float(low))
