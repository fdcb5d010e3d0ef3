import csv
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from app.services.inference.predictors import open_detector
from app.services.inference.sources import find_media
from app.services.inference.stream import predict_frames, predict_images
from app.services.media import drawing
from app.services.media.video import VideoReader
from app.services.reporting.output_directory import OutputDirectory
from app.services.reporting.sinks import ClassInfo, SinkInput, SinkOptions, open_sinks
from tests.support.projects import import_source, read_labels, write_file
from tests.support.videos import write_numbered_video
from yolocore.boxes import Detections
from yolocore.errors import Stopped
from yolocore.images import read_image


def save(items, directory, info, options, as_video=False):
    classes, problems = ClassInfo(info, ["#ff0000", "#0000ff"], (0, 1)), []
    with (
        OutputDirectory(directory).replace_all() as staging,
        open_sinks(staging, options, classes, problems.append, as_video=as_video) as write,
    ):
        for item in items:
            write(item)
    assert not problems


def test_saved_results_agree_and_overwrite_nothing(project, shapes, shapes_model, tmp_path):
    detector = open_detector(shapes_model)
    detector = replace(detector, card=replace(detector.card, classes=("=猫", "../up")))
    source_directory = tmp_path / "photos"
    source_directory.mkdir()
    originals = {
        Path(shutil.copy(sample.path, source_directory)): sample.path.read_bytes()
        for sample in shapes[1]
    }
    write_file(source_directory / "broken.jpg", "no picture")
    messages, options = [], SinkOptions(crops=True, label_format="voc")
    results = list(
        predict_images(detector, find_media([source_directory])[0].paths, messages.append)
    )
    save(
        (SinkInput(r, read_image(r.source)) for r in results),
        source_directory,
        detector.info,
        options,
    )
    total = sum(len(result.detections) for result in results)

    def rows(name):
        return list(csv.DictReader((source_directory / name).read_text("utf-8-sig").splitlines()))

    assert (len(results), total > 8, len(messages)) == (8, True, 1)
    assert all(path.read_bytes() == content for path, content in originals.items())
    assert len(list(source_directory.glob("* 2.jpg"))) == 8
    assert len(list(source_directory.glob("crops/*/*.jpg"))) == len(rows("boxes.csv")) == total
    assert sum(int(row["'=猫"]) + int(row["../up"]) for row in rows("counts.csv")) == total
    assert (
        sum(
            sum(record["counts"].values())
            for record in json.loads((source_directory / "detections.json").read_text())
        )
        == total
    )
    import_source(project, source_directory / "voc")
    assert sum(map(len, read_labels(project).values())) == total


def test_a_video_is_saved_frame_for_frame(shapes_model, tmp_path):
    detector = open_detector(shapes_model)
    frames = list(predict_frames(detector, write_numbered_video(tmp_path / "片.avi", 12), print))
    assert [result.frame_index for result, _ in frames] == list(range(12))
    items = (SinkInput(result, frame.image) for result, frame in frames)
    save(items, tmp_path / "out", detector.info, SinkOptions(), as_video=True)
    with VideoReader(tmp_path / "out/片.mp4") as reader:
        assert (len(list(reader)), reader.frames_per_second) == (12, 30)


def test_names_in_any_script_are_drawn_as_their_own_letters():
    if drawing.find_font_file("猫") is None:
        pytest.skip("no font here has Chinese")
    tags = {
        drawing.render_text_tag(name, "#000000", 20).tobytes() for name in ("猫", "狗", "쌀", "밥")
    }
    assert len(tags) == 4


def test_a_stop_leaves_no_table_that_lacks_rows(shapes, shapes_model, tmp_path):
    detector = open_detector(shapes_model)

    def iter_items():
        yield from map(SinkInput, predict_images(detector, [shapes[1][0].path], print))
        raise Stopped

    with pytest.raises(Stopped):
        save(iter_items(), tmp_path, detector.info, SinkOptions(annotated=False))
    assert not list(tmp_path.glob("*.[cj]s*"))


def test_a_name_tag_leaves_a_small_neighbour_in_view():
    xyxy = np.array([[100, 100, 200, 200], [110, 84, 124, 98]], float)
    detections = Detections(xyxy, np.array([0.9, 0.8]), np.array([0, 0]))
    drawn = drawing.draw_detections(
        np.zeros((300, 300, 3), np.uint8), detections, ["ant"], ["#ffffff"]
    )
    assert not drawn[88:94, 114:120].any()
