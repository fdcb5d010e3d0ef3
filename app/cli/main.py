"""Command dispatch, and the mapping of errors to an exit status."""

import importlib
import io
import os
import signal
import sys
import time
from argparse import Namespace
from collections.abc import Sequence
from contextlib import redirect_stderr

from app.cli.console import Console, OutputClosed
from app.cli.parser import make_parser
from app.domain.errors import describe_error
from app.services.media.addresses import is_address
from yolocore.errors import Stopped

# Each command imports only its own module, so that `detect` need not wait for SQLAlchemy.
_HANDLERS = {
    "import": ("datasets", "import_dataset"),
    "stats": ("datasets", "show_statistics"),
    "export": ("datasets", "export_dataset"),
    "pack": ("sharing", "run_pack"),
    "merge": ("sharing", "run_merge"),
    "train": ("training", "run_train"),
    "evaluate": ("training", "run_evaluate"),
    "audit": ("training", "run_audit"),
    "detect": ("detection", "run_detect"),
    "find": ("detection", "run_find"),
    "export-model": ("detection", "run_export_model"),
    "doctor": ("doctor", "run_doctor"),
}


def run_command(arguments: Sequence[str], start_time: float | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows would write a file or pipe in its local code page, which lacks most scripts.
            keeps_encoding = stream.isatty() or os.environ.get("PYTHONIOENCODING")
            stream.reconfigure(
                encoding=None if keeps_encoding else "utf-8", errors="backslashreplace"
            )
    options = _parse_arguments(arguments)
    console = Console(options.json, start_time or time.monotonic())

    def request_stop(signal_number: int, _: object) -> None:
        console.stop_requested.set()
        signal.signal(signal_number, signal.SIG_DFL)  # a second Ctrl+C exits immediately

    previous_handlers = {
        signal_number: signal.signal(signal_number, request_stop)
        for signal_number in (signal.SIGINT, signal.SIGTERM)
    }
    module_name, function_name = _HANDLERS[options.command]
    try:
        getattr(importlib.import_module(f"app.cli.{module_name}"), function_name)(options, console)
    except OutputClosed:
        pass
    except Exception as error:
        message = str(error) or "Stopped." if isinstance(error, Stopped) else describe_error(error)
        if message is None:
            raise
        console.print_message(message)
        return 1
    finally:
        console.close()
        for signal_number, handler in previous_handlers.items():
            signal.signal(signal_number, handler)
    return 0


def _parse_arguments(arguments: Sequence[str]) -> Namespace:
    """Parse `arguments`. argparse echoes them in errors, so mask stream URLs there."""
    try:
        with redirect_stderr(io.StringIO()) as captured_stderr:
            return make_parser().parse_args(arguments)
    finally:
        message = captured_stderr.getvalue()
        for argument in filter(is_address, arguments) if message else ():
            message = message.replace(argument, "ADDRESS")
        sys.stderr.write(message)
