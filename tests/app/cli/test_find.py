import json
import shutil

import numpy as np
import pytest

from app.cli.main import run_command
from tests.support.projects import parse_json_lines
from tests.support.synthetic_images import draw_ellipses
from yolocore.boxes import compute_iou


def format_box(sample, class_index, option="--example"):
    xyxy = sample.xyxy[sample.classes == class_index][0]
    return [option, str(sample.path), ",".join(map(str, xyxy))]


def test_one_example_finds_its_class_in_every_image(foundation, crowds, tmp_path, capsys):
    source = shutil.copytree(crowds[0].path.parent, tmp_path / "copies")
    boxes = [*format_box(crowds[0], 0), *format_box(crowds[0], 1, "--counterexample")]
    arguments = ["find", str(source), *boxes, "--name", "disc", "--json"]
    assert run_command(arguments) == 0
    printed = parse_json_lines(capsys.readouterr().out)
    for record, sample in zip(printed, crowds, strict=True):
        expected = sample.xyxy[sample.classes == 0]
        found = np.array([box["xyxy"] for box in record["boxes"]])
        assert len(found) == len(expected)
        assert compute_iou(expected, found).max(1).min() > 0.7
    assert printed[0]["boxes"][0]["xyxy"] == crowds[0].xyxy[crowds[0].classes == 0][0].tolist()
    assert run_command([*arguments, "--out", str(tmp_path / "out")]) == 0
    assert parse_json_lines(capsys.readouterr().out) == printed
    total = json.loads((tmp_path / "out/summary.json").read_text())["totals"]["disc"]
    assert total["count"] == sum(len(record["boxes"]) for record in printed)
    assert total["low"] is None


def test_a_crowd_is_not_cut_off_at_the_first_prompts(foundation, tmp_path, capsys):
    image, xyxy = draw_ellipses((840, 210), (11, 11), 180)
    image.save(path := tmp_path / "crowd.png")
    assert (
        run_command(
            ["find", str(path), "--example", str(path), ",".join(map(str, xyxy[0])), "--json"]
        )
        == 0
    )
    (record,) = parse_json_lines(capsys.readouterr().out)
    assert len(record["boxes"]) == pytest.approx(180, rel=0.05)


@pytest.mark.parametrize(
    ("box", "message"),
    [
        ("1,2,3", "is not like X1,Y1,X2,Y2"),
        ("0.1,0.2,0.5,0.6", "in pixels"),
        ("30,30,10,10", "top-left"),
        ("10,10,500,50", "480×120"),
        ("10,10,nan,50", "480×120"),
        ("10,10,50,50", "244 MB"),
    ],
)
def test_a_bad_example_or_missing_weights_are_named(crowds, box, message, capsys):
    path = str(crowds[0].path)
    assert run_command(["find", path, "--example", path, box]) == 1
    assert message in capsys.readouterr().err
