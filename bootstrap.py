"""Set up `.venv` in a fresh clone, and then run Boxwright or its tests. This needs only Python.

python bootstrap.py [ARGUMENTS]         as `boxwright [ARGUMENTS]`
python bootstrap.py test [ARGUMENTS]    as `pytest [ARGUMENTS]`
"""

from __future__ import annotations

import shutil
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from app.services.system.arguments import get_arguments

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
# An existing `.venv` is kept if it has any accepted version. The app accepts the tests' version, so
# alternating between the app and the tests rebuilds `.venv` at most once.
APP_VERSIONS = ("3.15", "3.14")  # in order of preference
TEST_VERSIONS = ((ROOT / ".python-version").read_text().strip(),)


def read_output(*command: object) -> str | None:
    """Return the standard output of `command`, or None if it fails or cannot start."""
    try:
        output = subprocess.check_output(list(map(str, command)), stderr=subprocess.DEVNULL)
    except (OSError, subprocess.CalledProcessError):
        return None
    return output.decode(errors="replace").strip()


def read_python_version(*python: object) -> str | None:
    return read_output(*python, "-c", "import sys; print('%d.%d' % sys.version_info[:2])")


def find_python(versions: Sequence[str]) -> list[str]:
    """Return the command of the first of `versions` that is installed."""
    for version in versions:
        for command in ([sys.executable], [f"python{version}"], ["py", f"-{version}"]):
            if read_python_version(*command) == version:
                return command
    sys.exit(
        f"This command needs Python {' or '.join(versions)}. "
        "Install it from python.org, beside any other Python, and run this again."
    )


def create_environment(versions: Sequence[str]) -> None:
    """Create `.venv` with pip, unless a complete one exists for one of `versions`."""
    incomplete_marker = ENVIRONMENT / "unfinished"
    if incomplete_marker.exists() or read_python_version(PYTHON) not in versions:
        python = find_python(versions)
        if ENVIRONMENT.exists():
            shutil.rmtree(ENVIRONMENT)
        ENVIRONMENT.mkdir()
        incomplete_marker.touch()
        subprocess.check_call([*python, "-m", "venv", "--without-pip", ENVIRONMENT])
    if read_output(PYTHON, "-m", "pip", "--version") is None:
        subprocess.check_call([PYTHON, "-m", "ensurepip"], stdout=subprocess.DEVNULL)
    incomplete_marker.unlink(missing_ok=True)


def build_install_record(version: str | None) -> bytes:
    """Return what `.venv` stores once the current requirements are installed for `version`."""
    return f"# Python {version}\n".encode() + (ROOT / "pyproject.toml").read_bytes()


def install_requirements(for_tests: bool) -> None:
    """Install Boxwright into `.venv`, unless the current requirements are already installed."""
    versions = TEST_VERSIONS if for_tests else APP_VERSIONS
    valid_records = [build_install_record(version) for version in versions]
    dev_record_path = ENVIRONMENT / "installed-dev.toml"  # the dev requirements include the app's
    record_path = dev_record_path if for_tests else ENVIRONMENT / "installed.toml"
    for path in (record_path, dev_record_path):
        if path.exists() and path.read_bytes() in valid_records:
            return
    print("Installing. The first time, this takes a few minutes.", file=sys.stderr, flush=True)
    create_environment(versions)
    record = build_install_record(read_python_version(PYTHON))
    command = [str(PYTHON), "-m", "pip", "install", "--editable", ".[dev]" if for_tests else "."]
    if subprocess.call(command, cwd=ROOT, stdout=sys.stderr):
        sys.exit("The installation failed: see above.")
    record_path.write_bytes(record)


def main() -> int:
    arguments = get_arguments()
    is_test_run = arguments[:1] == ["test"]
    install_requirements(is_test_run)
    # Ctrl+C also reaches the child process, which needs time to save. It would inherit SIG_IGN.
    signal.signal(signal.SIGINT, lambda *_: None)
    if is_test_run:
        parallel = ["--numprocesses=auto", "--maxprocesses=4", "--dist=worksteal"]
        return subprocess.call([PYTHON, "-m", "pytest", *parallel, *arguments[1:]], cwd=ROOT)
    return subprocess.call([PYTHON, ROOT / "main.py", *arguments])


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit("Stopped. Run the same command to resume the installation.")
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"{ENVIRONMENT} could not be set up. Delete it, and try again. {error}")
