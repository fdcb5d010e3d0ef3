"""The `doctor` command."""

from argparse import Namespace

from app.cli.console import Console
from app.services.system.diagnostics import run_diagnostics
from yolocore.errors import InputError


def run_doctor(options: Namespace, console: Console) -> None:
    diagnostics = run_diagnostics(probe_qt=True)
    console.print_result(
        {"facts": diagnostics.properties, "faults": diagnostics.problems}, str(diagnostics)
    )
    if diagnostics.problems:
        raise InputError(f"`doctor` found {len(diagnostics.problems)} problem(s), listed above.")
