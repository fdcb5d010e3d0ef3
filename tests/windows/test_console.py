"""The command line as Windows' shells start it."""

import os
import subprocess
import sys

import pytest

from app.cli.main import run_command
from app.services.labelling import class_edits
from app.services.system.arguments import expand_wildcards, split_without_escapes
from tests.support.projects import ROOT

MAIN = [sys.executable, str(ROOT / "main.py")]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (r'b stats "my data\"', ["b", "stats", "my data\\"]),
        (r'b "my data\" "D:\o ut\" --json', ["b", "my data\\", "D:\\o ut\\", "--json"]),
        (r'b --out="a b\" c\ ""', ["b", "--out=a b\\", "c\\", ""]),
        (r'b --classes "6\" pipe"', None),
        (r'b --classes "6\" pipe,8\" pipe"', None),
        (r"b --classes 6\",8\"", None),
    ],
)
def test_a_backslash_before_a_closing_quote_ends_a_directory(line, words):
    assert split_without_escapes(line) == words


@pytest.mark.skipif(sys.platform != "win32", reason="needs Windows' command line")
def test_a_quoted_directory_with_its_backslash_is_found(project):
    line = f'{subprocess.list2cmdline(MAIN)} stats "{project.directory}\\" --json'
    assert subprocess.check_output(line).startswith(b"{")


def test_wildcards_are_expanded_and_other_arguments_are_unchanged(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "[2024]").mkdir()
    for name in ("b.jpg", "a.jpg", "a.txt", "[2024]/c.jpg"):
        (tmp_path / name).touch()
    literals = ["*.png", "http://camera/?x=*", "--json", "[2024]"]
    assert expand_wildcards(["*.jpg", "[2024]/?.jpg", *literals]) == [
        *("a.jpg", "b.jpg", f"[2024]{os.sep}c.jpg"),
        *literals,
    ]


def test_redirected_output_is_utf_8_whatever_the_code_page(project):
    project.store.apply_edit(class_edits.add_class(project.store, "猫"))
    ascii_locale = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    output = subprocess.check_output(
        [*MAIN, "stats", project.directory], env=os.environ | ascii_locale
    )
    assert "猫" in output.decode("utf-8")


def test_a_closed_pipe_is_no_error(project):
    reader, writer = os.pipe()
    os.close(reader)
    process = subprocess.run(
        [*MAIN, "stats", project.directory], stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert process.returncode == 0
    assert process.stderr == b""


def test_a_usage_error_does_not_repeat_a_streams_password(capsys):
    with pytest.raises(SystemExit):
        run_command(["stats", "project", "rtsp://me:SECRET@camera/1"])
    assert capsys.readouterr().err.endswith("unrecognized arguments: ADDRESS\n")
