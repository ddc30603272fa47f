"""The `eyeshine` command. Each command's options are declared in `scenarios/command_line/`."""

import sys
from collections.abc import Callable

import typer

from eyeshine.scenarios.command_line import captures, images, rigs, scoring, training
from eyeshine.scenarios.commands import calibrate as calibration
from eyeshine.scenarios.commands import gallery
from eyeshine.scenarios.commands.common.exit_status import status_of
from eyeshine.scenarios.commands.common.option_groups import with_option_groups


def _group(summary: str, commands: dict[str, Callable[..., None]]) -> typer.Typer:
    group = typer.Typer(
        help=summary, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
    )
    for name, command in commands.items():
        group.command(name)(with_option_groups(command))
    return group


app = _group(
    "A digital twin and test harness for rigs that sense faces in the dark.",
    {
        "validate": scoring.validate,
        "merge": scoring.merge,
        "compare": scoring.compare,
        "hunt": scoring.hunt,
        "explore": scoring.explore,
        "render": captures.render,
        "import": captures.import_recording,
        "run": captures.run,
        "detect": images.detect,
        "match": images.match,
        "doctor": rigs.doctor,
        "scenarios": scoring.list_scenarios,
        "train": training.train,
    },
)
app.add_typer(
    _group(
        "Draw a rig and estimate its signal; convert rig files.",
        {"show": rigs.rig_show, "convert": rigs.rig_convert},
    ),
    name="rig",
)
app.add_typer(
    _group(
        "Calibrate from views of a board; read and convert calibration files.",
        {
            "board": calibration.calibrate_board,
            "camera": calibration.calibrate_camera,
            "rig": calibration.calibrate_rig,
            "show": calibration.calibrate_show,
            "convert": calibration.calibrate_convert,
        },
    ),
    name="calibrate",
)
app.add_typer(
    _group(
        "Enrol people who have agreed to it, and recognise them.",
        {
            "enroll": gallery.enroll,
            "verify": gallery.verify,
            "identify": gallery.identify,
            "cohort": gallery.cohort,
            "list": gallery.people,
            "forget": gallery.forget,
            "log": gallery.log,
        },
    ),
    name="gallery",
)


def main() -> None:
    sys.exit(status_of(app))
