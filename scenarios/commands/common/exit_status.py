"""How a command ends. Status 1 is a verdict that the command gave, and never an accident."""

import io
import signal
import sys
import traceback
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout

import typer

from eyeshine.hardware.support.errors import DeviceError, InputError, PipelineFailed, ResourceError
from eyeshine.hardware.support.streams import GuardedStream, OutputLost

LIMIT_MISSED, BAD_INPUT, CANNOT_RUN = 1, 2, 3
INTERRUPTED, PIPE_CLOSED = 130, 141  # as a shell reports SIGINT and SIGPIPE


def status_of(command: Callable[[], object]) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console may lack a name's letters
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that devices are closed
    # A stream that was closed from the start is None.
    out = GuardedStream(sys.stdout or io.StringIO(), is_vital=True)
    with redirect_stdout(out), redirect_stderr(GuardedStream(sys.stderr or io.StringIO())):
        status = _caught(command)
        out.is_vital = False
        out.flush()
        if out.error and not isinstance(out.error, BrokenPipeError):
            return _reported(f"standard output cannot be written: {out.error.strerror}", CANNOT_RUN)
    return status


def finish_without_a_reader() -> None:
    """For a command that has reports to write and a verdict to give, even if standard output is lost."""
    if isinstance(sys.stdout, GuardedStream):
        sys.stdout.is_vital = False


def _caught(command: Callable[[], object]) -> int:
    try:
        command()
    except SystemExit as stop:
        return _meant(stop)
    except KeyboardInterrupt:
        return INTERRUPTED
    except OutputLost:
        return PIPE_CLOSED
    except PipelineFailed as error:
        return _reported(str(error), LIMIT_MISSED)
    except InputError as error:
        return _reported(str(error), BAD_INPUT)
    except (DeviceError, ResourceError) as error:
        return _reported(str(error), CANNOT_RUN)
    except MemoryError:
        return _reported("out of memory", CANNOT_RUN)
    except BaseException:
        traceback.print_exc()
        return _reported("Eyeshine or its installation is at fault; this is no verdict", CANNOT_RUN)
    return 0


def _meant(stop: SystemExit) -> int:
    """Libraries exit with 1 for reasons of their own. A command's verdict comes by way of typer.Exit."""
    cause = stop.__context__
    if isinstance(cause, typer.Abort) and isinstance(cause.__cause__, KeyboardInterrupt):
        return INTERRUPTED
    if isinstance(stop.code, int | None) and (stop.code != LIMIT_MISSED or isinstance(cause, typer.Exit)):
        return stop.code or 0
    return _reported(f"stopped without a verdict: {cause or stop.code!r}", CANNOT_RUN)


def _reported(message: str, status: int) -> int:
    typer.echo(f"error: {message}", err=True)
    return status
