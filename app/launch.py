"""The entry point: a command if one is given, else the window."""

import multiprocessing
import os
import sys
import time


def main() -> int:
    start_time = time.monotonic()
    multiprocessing.freeze_support()
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # under pythonw; libraries write to them regardless
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: PTH123, SIM115
    try:
        return _run_interface(start_time)
    except KeyboardInterrupt:  # raised before a signal handler is installed
        return 1


def _run_interface(start_time: float) -> int:
    from app.cli.parser import COMMANDS
    from app.services.system.arguments import expand_wildcards, get_arguments
    from app.services.system.extras import activate_installed_extras

    activate_installed_extras()
    arguments = get_arguments()
    if len(arguments) > 1 or any(
        argument in COMMANDS or argument.startswith("-") for argument in arguments
    ):
        from app.cli.main import run_command

        return run_command(expand_wildcards(arguments), start_time)
    try:
        from app.ui.application import run_window
    except ImportError as error:
        sys.exit(f"The window cannot open: {error}. `boxwright doctor` lists what is missing.")
    return run_window(arguments[0] if arguments else None)


if __name__ == "__main__":
    sys.exit(main())
