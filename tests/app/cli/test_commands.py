import signal
import subprocess
import sys

import pytest

from app.cli.main import run_command
from app.domain.labels import Split
from tests.support.projects import ROOT, build_cli_command, fill_project, parse_json_lines, run_cli
from tests.support.servers import make_static_handler, run_http_server
from yolocore.weights import published

BRIEF = ("--image-size", 64, "--epochs", 2, "--device", "cpu")


@pytest.fixture
def call(capsys):
    def run(*arguments, status=0):
        assert run_command([*map(str, arguments), "--json"]) == status
        printed = capsys.readouterr()
        return parse_json_lines(printed.out) if status == 0 else printed.err

    return run


@pytest.fixture
def directory(project, shapes):
    """The project stays open for editing, as if in the window."""
    fill_project(project, shapes[0], split=Split.TRAIN)
    fill_project(project, shapes[1], split=Split.VAL)
    return project.directory


def test_import_stats_and_export(call, shared, tmp_path):
    (report,) = call("import", tmp_path / "p", shared / "data/bccd")
    assert (report["images"], report["boxes"]) == (364, 4886)
    assert [problem["file"][-9:] for problem in report["problems"]] == ["00338.xml", "00343.xml"]
    (stats,) = call("stats", tmp_path / "p")
    assert (stats["classes"][0], stats["splits"]) == (
        {"name": "RBC", "boxes": 4153},
        {"train": 205, "val": 87, "test": 72},
    )
    assert call("export", tmp_path / "p", tmp_path / "out", "--format", "yolo")[0]["boxes"] == 4886


@pytest.mark.parametrize(
    "start", [("--from-scratch",), ("--network", "classic")], ids=["v7", "classic"]
)
def test_train_evaluate_detect_and_export_a_model(call, directory, shapes, tmp_path, start):
    *events, last = call("train", directory, *start, *BRIEF, "--loss", "gr=0.5")
    assert sum({"lbox", "lobj", "lcls"} <= event.keys() for event in events) == 6
    assert {"map50", "map50_95", "seconds"} <= events[-1].keys() & last.keys()
    (scores,) = call("evaluate", directory, last["model"])
    assert [item["name"] for item in scores["classes"]] == ["disc", "square"]
    (record,) = call("detect", last["model"], shapes[1][0].path, "--conf", 0)
    assert (record["frame"], record["width"], record["height"], list(record["boxes"][0])) == (
        0,
        128,
        96,
        ["class", "score", "xyxy"],
    )
    assert call("export-model", last["model"], tmp_path / "m.onnx")[0]["largest_difference"] < 0.01


def test_published_weights_are_never_fetched_or_replaced_silently(
    call, directory, published_weights, monkeypatch
):
    assert "--from-scratch" in call("train", directory, *BRIEF, status=1)
    with run_http_server(make_static_handler(published_weights.read_bytes())) as address:
        monkeypatch.setattr(published, "RELEASE_URL", address)
        call("train", directory, "--download", *BRIEF)
    assert call("train", directory, *BRIEF)[-1]["possibly_inflated"] is False


def test_a_users_file_marks_its_scores(call, directory, published_weights, tmp_path):
    (tmp_path / "theirs.pt").write_bytes(published_weights.read_bytes() + b" ")
    model = call("train", directory, "--weights", tmp_path / "theirs.pt", *BRIEF)[-1]["model"]
    assert call("evaluate", directory, model)[0]["possibly_inflated"] is True


def test_refusals_name_their_cause(call, directory, shapes_model, tmp_path):
    assert "not a Boxwright project" in call("stats", tmp_path / "nowhere", status=1)
    assert "does not exist" in call("detect", shapes_model, tmp_path / "nothing", status=1)
    assert "no model file" in call("evaluate", directory, tmp_path / "m.pt", status=1)
    assert "test split has no" in call(
        "evaluate", directory, shapes_model, "--split", "test", status=1
    )
    assert "no unfinished run" in call("train", directory, "--resume", status=1)
    assert "open in another" in call("import", directory, tmp_path, status=1)


@pytest.mark.parametrize(
    "arguments",
    [
        ("train", "p", "--epochs", "0"),
        ("detect", "m", "s", "--conf", "nan"),
        ("export", "p", "o"),
        ("trian", "p"),
    ],
)
def test_a_wrong_call_is_status_2(arguments):
    assert run_cli(*arguments).returncode == 2


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_keeps_a_resumable_run(call, directory):
    arguments = build_cli_command(
        "train", directory, "--from-scratch", "--image-size", 64, "--epochs", 20, "--json"
    )
    with subprocess.Popen(
        arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        next(line for line in process.stdout if "lbox" in line)
        process.send_signal(signal.SIGINT)
        printed, said = process.communicate()
    assert (process.returncode, "Traceback" in said, parse_json_lines(printed)[-1]["stopped"]) == (
        1,
        False,
        True,
    )
    assert call("train", directory, "--resume")[-1]["stopped"] is False


def test_commands_import_no_qt(directory):
    script = (
        "import sys; from app.cli.main import run_command; run_command(sys.argv[1:])\n"
        "print([name for name in sys.modules if 'PySide' in name])"
    )
    arguments = [
        sys.executable,
        "-c",
        script,
        "train",
        directory,
        "--from-scratch",
        *map(str, BRIEF),
    ]
    assert subprocess.check_output(arguments, cwd=ROOT, text=True).splitlines()[-1] == "[]"


def test_doctor_finds_what_is_wrong(call, monkeypatch):
    (report,) = call("doctor")
    assert (report["faults"], "Trains on" in report["facts"]) == ([], True)
    monkeypatch.setenv("QT_QPA_PLATFORM", "no-such-platform")
    assert "The window cannot open" in run_cli("doctor").stdout
