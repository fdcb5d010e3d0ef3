"""Stock YOLOv5 and ultralytics train from a YOLO export that has been moved.

BOXWRIGHT_PEER names the Python of their environment, which `.ci/run` makes.
"""

import os
import subprocess

import pytest

from app.domain.labels import Split
from app.services.exchange.dataset_export import export_project
from tests.support.peer import build_peer_command, can_isolate_network
from tests.support.projects import fill_project

OPTIONS = "data=sys.argv[1], imgsz=64, epochs=1, workers=0, device='cpu', project=sys.argv[2]"
SCRIPTS = {
    "yolov5": f"import yolov5.train as t; t.run(weights=sys.argv[3], noplots=True, {OPTIONS})",
    "ultralytics": f"import ultralytics as u; u.YOLO('yolov5n.yaml').train(plots=False, {OPTIONS})",
}


@pytest.mark.parametrize("peer", SCRIPTS)
def test_a_peer_trains_from_a_moved_export(peer, project, shapes, published_weights, tmp_path):
    if not (python := os.environ.get("BOXWRIGHT_PEER")) or not can_isolate_network():
        pytest.skip("needs BOXWRIGHT_PEER, a Python with yolov5, and `unshare -n` to run it under")
    fill_project(project, shapes[0][:6], split=Split.TRAIN)
    fill_project(project, shapes[1][:4], split=Split.VAL)
    export_project(project, tmp_path / "written", "yolo")
    moved = (tmp_path / "written").rename(tmp_path / "moved here")
    if peer == "yolov5":
        config = moved / "data.yaml"
        placeholder = "# path: /absolute/path/of/this/directory"
        config.write_text(config.read_text().replace(placeholder, f"path: {moved}"))
    command, environment = build_peer_command(python, tmp_path / "config")
    arguments = moved / "data.yaml", tmp_path / "runs", published_weights
    process = subprocess.run(
        [*command, "-c", f"import sys; {SCRIPTS[peer]}", *arguments],
        env=environment,
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    assert process.returncode == 0, process.stdout[-3000:]
    for count in (6, 4):
        assert f"{count} images, 0 backgrounds, 0 corrupt" in process.stdout
    assert list((tmp_path / "runs").rglob("last.pt"))
