"""Later versions must fully open the files of each release. The fixtures are never regenerated.

Their models descend from random weights, and were quantized so that they compress well.
"""

import lzma
import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from app.domain.results import DetectionFilter
from app.services.clips.clip import LabelledClip
from app.services.datasets.image_files import get_content_key
from app.services.datasets.lineage import read_seen_keys
from app.services.inference.batch import open_batch
from app.services.inference.predictors import ModelChoice
from app.services.inference.sources import find_media
from app.services.labelling import edits
from app.services.project.model_in_use import get_run_in_use
from app.services.project.projects import open_project
from app.services.project.runs import list_runs
from app.services.reporting.messages import format_check_status
from app.services.sharing.merge_plan import plan_merge
from app.services.sharing.packs import is_pack, unpack_project
from tests.support.projects import read_images, read_labels
from yolocore.inference.detector import Detector
from yolocore.training.events import Step, Validation

FORMAT_1_LABELS = {
    "picture0.jpg": [("猫", 86, 53, 112, 79)],
    "picture1.jpg": [("猫", 78, 36, 109, 67), ("猫", 0, 24, 22, 46)],
    "picture2.jpg": [
        ("disc", 70, 16, 102, 48),
        ("猫", 39, 22, 60, 43),
        ("disc", 1.25, 2.5, 30, 40),
        ("猫", 50, 60, 70, 80),
    ],
    "picture3.jpg": [("disc", 8, 51, 43, 86), ("disc", 28, 16, 50, 38), ("猫", 102, 19, 127, 44)],
}
FORMAT_2_LABELS = {
    "walk-c2cb53_000000.jpg": [("disc", 2, 10, 28, 36), ("square", 100, 58, 126, 84)],
    "walk-c2cb53_000001.jpg": [("disc", 35, 10, 61, 36), ("square", 67, 58, 93, 84)],
    "walk-c2cb53_000002.jpg": [],
    "walk-c2cb53_000003.jpg": [("disc", 100, 10, 126, 36)],
    "picture0.jpg": [("square", 58, 34, 89, 65), ("disc", 66, 71, 90, 95)],
    "picture1.jpg": [("disc", 53, 32, 78, 57), ("disc", 4, 24, 40, 60), ("disc", 37, 64, 69, 96)],
    "picture2.jpg": [("disc", 5, 3, 35, 33)],
    "picture3.jpg": [
        ("disc", 55, 35, 89, 69),
        ("square", 1, 25, 35, 59),
        ("square", 101, 53, 121, 73),
    ],
    "picture4.jpg": [
        ("disc", 74, 1, 108, 35),
        ("disc", 26, 22, 54, 50),
        ("square", 62, 53, 93, 84),
    ],
    "picture5.jpg": [("disc", 77, 38, 105, 66), ("disc", 34, 8, 64, 38)],
    "picture6.jpg": [("disc", 25, 51, 54, 80), ("disc", 101, 3, 125, 27)],
    "picture7.jpg": [("disc", 31, 26, 64, 59)],
    "picture8.jpg": [("square", 28, 25, 57, 54), ("square", 54, 57, 81, 84)],
    "picture9.jpg": [("square", 16, 26, 38, 48)],
    "picture10.jpg": [],
    "picture11.jpg": [],
}


@pytest.fixture
def format_1_project(tmp_path):
    directory = shutil.copytree(Path(__file__).with_name("format_1"), tmp_path / "project")
    compressed_model = directory / "runs/run-1/model.safetensors.xz"
    compressed_model.with_suffix("").write_bytes(lzma.decompress(compressed_model.read_bytes()))
    with open_project(directory) as project:
        yield project


@pytest.fixture
def format_2_directory(tmp_path):
    """A copy of `format_2`, which was written at /data/survey.

    It holds `project`, its pack, images outside the project in `field`, and the `BOXWRIGHT_HOME`
    in `home`. The run's model is stored only in the pack, which has the identical file.
    """
    directory = shutil.copytree(Path(__file__).with_name("format_2"), tmp_path / "survey")
    with zipfile.ZipFile(directory / "survey.boxwright") as archive:
        archive.extract("runs/run-1/model.safetensors", directory / "project")
    return directory


@pytest.fixture(params=["project", "unpacked"])
def format_2_project(format_2_directory, request):
    """The stored project, or the one in its pack."""
    if request.param == "unpacked":
        unpack_project(format_2_directory / "survey.boxwright", format_2_directory / "unpacked")
    with open_project(format_2_directory / request.param) as project:
        yield project


def assert_detects_labels(model, image_path, class_names, expected_labels):
    detections = Detector.load(model).detect_file(image_path)
    assert sorted(zip(detections.classes.tolist(), detections.xyxy.tolist(), strict=True)) == [
        (class_names.index(name), pytest.approx(xyxy, abs=5))
        for name, *xyxy in sorted(expected_labels)
    ]


def test_format_1_project(format_1_project):
    store = format_1_project.store
    assert [
        (label_class.id, label_class.name, label_class.color) for label_class in store.get_classes()
    ] == [
        (2, "猫", "#56b4e9"),
        (1, "disc", "#e69f00"),
    ]
    assert read_labels(format_1_project) == FORMAT_1_LABELS
    project_images = read_images(format_1_project).values()
    assert [(image.state, image.split, image.pinned) for image in project_images] == [
        ("labelled", "train", False),
        ("labelled", "val", False),
        ("unfinished", "train", True),
        ("excluded", "train", False),
    ]
    assert all(image.path.exists() for image in project_images)
    assert [(box.crowd, box.difficult, box.origin) for box in store.get_image_boxes(3)][-2:] == [
        (True, False, "drawn"),
        (False, True, "accepted"),
    ]
    assert [(suggestion.score, suggestion.verdict) for suggestion in store.get_suggestions(3)] == [
        (0.75, "rejected"),
        (0.5, "pending"),
    ]


def test_format_1_run_and_model(format_1_project):
    (run,) = list_runs(format_1_project)
    assert run.name == "First"
    assert run.plan.card.classes == ("disc", "square")
    assert run.result.complete is True
    assert len(run.directory.load_curve(Step)) == 3
    assert len(run.directory.load_curve(Validation)) == 4
    samples = [sample for split in run.directory.load_samples() for sample in split]
    assert len(samples) == 4
    assert all(sample.path.exists() for sample in samples)
    image_path = format_1_project.directory / "images/picture0.jpg"
    assert_detects_labels(run.model, image_path, ("disc", "猫"), FORMAT_1_LABELS["picture0.jpg"])


def test_format_2_project(format_2_project):
    assert [
        (label_class.id, label_class.name, label_class.color)
        for label_class in format_2_project.store.get_classes()
    ] == [
        (1, "disc", "#e69f00"),
        (2, "square", "#56b4e9"),
    ]
    assert list(read_labels(format_2_project).items()) == list(FORMAT_2_LABELS.items())
    project_images = read_images(format_2_project).values()
    assert [(image.state, image.split) for image in project_images] == [
        *[("labelled", None)] * 2,
        ("unlabelled", None),
        ("unfinished", None),
        *[("labelled", "train")] * 5,
        *[("labelled", "val")] * 5,
        *[("unlabelled", None)] * 2,
    ]
    assert all(image.path.exists() for image in project_images)


def test_format_2_tracks(format_2_project):
    clip = LabelledClip(format_2_project.store, "walk-c2cb53")
    assert [frame.seconds for frame in clip.frames] == pytest.approx([0, 0.2, 0.4, 0.6])
    assert {
        track_id: {frame: (box.class_id, box.origin) for frame, box in track.labels.items()}
        for track_id, track in clip.tracks.items()
    } == {
        1: {0: (1, "drawn"), 1: (1, "followed"), 3: (1, "drawn")},
        2: {0: (2, "drawn"), 1: (2, "followed")},
    }
    assert {track_id: track.ends for track_id, track in clip.tracks.items()} == {1: [], 2: [2]}


def test_format_2_run_and_model(format_2_project):
    (run,) = list_runs(format_2_project)
    assert get_run_in_use(format_2_project).model == run.model
    assert run.name == "Second"
    assert run.plan.card.classes == ("disc", "square")
    assert run.result.complete is True
    assert run.result.map50_95 == pytest.approx(0.8965, abs=1e-4)
    assert len(run.directory.load_curve(Step)) == 3
    assert len(run.directory.load_curve(Validation)) == 2
    project_images = read_images(format_2_project)
    train_images = [project_images[f"picture{index}.jpg"] for index in range(5)]
    validation_images = [project_images[f"picture{index}.jpg"] for index in range(5, 10)]
    train_samples, validation_samples = run.directory.load_samples()
    assert {sample.path for sample in train_samples} == {image.path for image in train_images}
    assert {sample.path for sample in validation_samples} == {
        image.path for image in validation_images
    }
    assert read_seen_keys(format_2_project, run.model) == set(map(get_content_key, train_images))
    calibration = Detector.load(run.model).card.calibration
    assert calibration.class_confidences == (0.724, 0.81)
    assert calibration.images == 5
    image_path = project_images["picture0.jpg"].path
    assert_detects_labels(
        run.model, image_path, ("disc", "square"), FORMAT_2_LABELS["picture0.jpg"]
    )


def test_format_2_snapshot_is_the_merge_base_of_the_project_and_its_pack(format_2_directory):
    pack = format_2_directory / "survey.boxwright"
    assert is_pack(pack)
    unpack_project(pack, format_2_directory / "unpacked")
    with (
        open_project(format_2_directory / "project") as project,
        open_project(format_2_directory / "unpacked") as unpacked,
    ):
        (box,) = unpacked.store.get_image_boxes(read_images(unpacked)["picture2.jpg"].id)
        unpacked.store.apply_edit(edits.delete_boxes([box.id]))
        plan = plan_merge(project, unpacked)
    # Without the snapshot, the differing labels would be a conflict.
    assert [change.image.path.name for change in plan.incoming] == ["picture2.jpg"]
    assert plan.conflicts == []


def test_format_2_results_and_corrections(format_2_directory, home):
    shutil.copy(format_2_directory / "home/results.sqlite", home)
    with closing(sqlite3.connect(home / "results.sqlite")) as connection:
        stored_keys = [key for (key,) in connection.execute("SELECT key FROM detectors")]
    source = find_media([format_2_directory / "field", format_2_directory / "project/images"])[0]
    with open_project(format_2_directory / "project") as project:
        choice = ModelChoice(list_runs(project)[0].model)
        open_batch(source, choice, project).close()
        (home / "results.sqlite").unlink()  # from now on it is only a cache
        batch = open_batch(source, choice, project)
        list(batch.predict_pending())
        summary = batch.summarize(DetectionFilter.from_info(batch.predictor.info))
    assert batch.key in stored_keys
    rows = {
        path.name: (summary.counts[index].tolist(), format_check_status(summary, index))
        for index, path in enumerate(batch.paths)
    }
    assert rows["site0.jpg"] == ([0, 1], "")  # the correction was discarded
    assert rows["site2.jpg"] == ([2, 1], "Edited")
    assert rows["site3.jpg"] == ([1, 2], "Checked")
    assert rows["picture10.jpg"] == ([1, 3], "Checked")
    assert rows["picture1.jpg"] == ([3, 0], "Labelled")  # labels outrank its older correction
    assert [batch.paths[index].name for index in summary.sample_predictions] == ["site3.jpg"]
