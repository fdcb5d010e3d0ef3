"""An installed Boxwright works away from the checkout."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support.projects import ROOT

SMOKE_TEST_SCRIPT = """
import pathlib, sys
from PySide6.QtWidgets import QApplication
application = QApplication([])
import app, resources, yolocore
assert all(package.__file__.startswith(sys.argv[1]) for package in (app, resources, yolocore))
from app.cli.main import run_command
from app.services.datasets.sample_project import create_sample_project
from app.ui import help_dialogs
from app.ui.application import configure_application, install_language
from app.ui.shell import Page
from app.ui.window import MainWindow
configure_application(application)
install_language(application, "zh_CN")
window = MainWindow()
window.project_opener.open_project(create_sample_project(pathlib.Path("sample").absolute()))
assert window.page_buttons[Page.TRAIN].text() == "\\u8bad\\u7ec3"
assert not window.windowIcon().isNull()
help_dialogs.show_manual(window, "installing.md")
assert "Windows" in window.findChild(help_dialogs.ManualDialog).view.toPlainText()
window.close()
sys.exit(run_command(["train", "sample", "--from-scratch", "--epochs", "1", "--image-size", "64"]))
"""


@pytest.mark.skipif(
    not (ROOT / ".git").exists() or not shutil.which("git"), reason="needs a git checkout"
)
def test_installation_from_a_git_url(tmp_path):
    """pip builds the wheel from the last commit, so a file that was never added is noticed."""
    target = tmp_path / "installed"
    subprocess.run(
        [
            sys.executable,
            "-m",
            "pip",
            "install",
            "--quiet",
            "--no-deps",
            "--target",
            target,
            f"git+{ROOT.as_uri()}",
        ],
        check=True,
    )
    subprocess.run(
        [sys.executable, "-c", SMOKE_TEST_SCRIPT, target],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(target)},
        check=True,
    )
    (entry_points,) = target.glob("boxwright-*/entry_points.txt")
    assert "[gui_scripts]\nboxwright-app = app.launch:main" in entry_points.read_text()
    assert list(target.glob("*/boxwright")) or list(target.glob("*/boxwright.exe"))
