import os
import shutil
import signal
import subprocess
import sys

import pytest

import bootstrap
from tests.support.projects import ROOT

CURRENT_VERSION = f"{sys.version_info.major}.{sys.version_info.minor}"


@pytest.fixture
def python(tmp_path, monkeypatch):
    """The interpreter's path in an environment that `bootstrap.py` has not created yet."""
    python = tmp_path / ".venv" / bootstrap.PYTHON.relative_to(bootstrap.ENVIRONMENT)
    monkeypatch.setattr(bootstrap, "ENVIRONMENT", tmp_path / ".venv")
    monkeypatch.setattr(bootstrap, "PYTHON", python)
    return python


def test_an_environment_whose_creation_was_interrupted_is_recreated(python, monkeypatch):
    check_call = subprocess.check_call

    def interrupt_pip(command, **options):
        if "ensurepip" in command:
            raise KeyboardInterrupt
        check_call(command, **options)

    with monkeypatch.context() as patch:
        patch.setattr(subprocess, "check_call", interrupt_pip)
        with pytest.raises(KeyboardInterrupt):
            bootstrap.create_environment(["3.99", CURRENT_VERSION])
    assert python.exists()
    (partial_file := python.with_name("pip-in-part")).touch()
    bootstrap.create_environment(["3.99", CURRENT_VERSION])
    assert subprocess.check_output([python, "-m", "pip", "--version"]).startswith(b"pip")
    assert not partial_file.exists()


def test_an_environment_is_replaced_only_once_an_accepted_python_is_found(python):
    python.parent.mkdir(parents=True)
    python.write_text("a Python that is gone")
    (record_path := bootstrap.ENVIRONMENT / "installed.toml").touch()
    with pytest.raises(SystemExit, match=r"needs Python 3\.99 or 3\.98"):
        bootstrap.create_environment(["3.99", "3.98"])
    assert record_path.exists()
    bootstrap.create_environment(["3.99", CURRENT_VERSION])
    assert f"Python {CURRENT_VERSION}." in subprocess.check_output([python, "-V"], text=True)
    assert not record_path.exists()


SLOW_SHUTDOWN_SCRIPT = """
import signal, sys, time
signal.signal(signal.SIGINT, lambda *_: (time.sleep(0.6), print("saved"), sys.exit(7)))
print("ready", flush=True)
for _ in range(600):  # a signal that comes just before a sleep is handled only after it
    time.sleep(0.1)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl+C would reach the tests' console too")
def test_ctrl_c_lets_the_child_process_shut_down(tmp_path):
    (tmp_path / "main.py").write_text(SLOW_SHUTDOWN_SCRIPT)
    (tmp_path / ".venv/bin").mkdir(parents=True)
    (tmp_path / ".venv/bin/python").symlink_to(sys.executable)
    (tmp_path / "app").symlink_to(ROOT / "app")
    for name in ("bootstrap.py", ".python-version"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / "pyproject.toml").touch()
    (tmp_path / ".venv/installed.toml").write_text(f"# Python {CURRENT_VERSION}\n")
    with subprocess.Popen(
        [sys.executable, tmp_path / "bootstrap.py"],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    ) as process:
        assert process.stdout.readline() == b"ready\n"
        os.killpg(process.pid, signal.SIGINT)
        assert process.stdout.read() == b"saved\n"
        assert process.wait() == 7


def simulate_pythons(monkeypatch, installed_versions):
    """Replace every subprocess, and return the log of created environments and installations."""
    log = []

    def read_python_version(*command):
        if command == (bootstrap.PYTHON,):
            return bootstrap.PYTHON.read_text() if bootstrap.PYTHON.exists() else None
        version = command[0].removeprefix("python")
        return version if version in installed_versions else None

    def create_venv(command):
        log.append(command[0])
        bootstrap.PYTHON.parent.mkdir()
        bootstrap.PYTHON.write_text(read_python_version(*command))

    monkeypatch.setattr(bootstrap, "TEST_VERSIONS", ("3.14",))
    monkeypatch.setattr(bootstrap, "read_python_version", read_python_version)
    monkeypatch.setattr(bootstrap, "read_output", lambda *_: "pip")
    monkeypatch.setattr(subprocess, "check_call", create_venv)
    monkeypatch.setattr(subprocess, "call", lambda command, **_: log.append(command[-1]))
    return log


@pytest.mark.parametrize(
    ("installed_versions", "commands", "expected_log"),
    [
        (["3.15"], ["app"], ["python3.15", "."]),
        (["3.14"], ["app", "test"], ["python3.14", ".", ".[dev]"]),
        (["3.14", "3.15"], ["app", "test"], ["python3.15", ".", "python3.14", ".[dev]"]),
        (["3.14", "3.15"], ["test", "app"], ["python3.14", ".[dev]"]),
    ],
)
@pytest.mark.usefixtures("python")
def test_the_app_prefers_3_15_and_repeating_commands_installs_nothing(
    monkeypatch, installed_versions, commands, expected_log
):
    log = simulate_pythons(monkeypatch, installed_versions)
    for command in commands * 3:
        bootstrap.install_requirements(for_tests=command == "test")
    assert log == expected_log


def test_the_tests_keep_the_apps_environment_when_their_python_is_missing(python, monkeypatch):
    simulate_pythons(monkeypatch, ["3.15"])
    bootstrap.install_requirements(for_tests=False)
    with pytest.raises(SystemExit, match=r"needs Python 3\.14\."):
        bootstrap.install_requirements(for_tests=True)
    assert python.read_text() == "3.15"


def test_the_app_accepts_the_python_of_the_tests():
    assert set(bootstrap.TEST_VERSIONS) <= set(bootstrap.APP_VERSIONS)
