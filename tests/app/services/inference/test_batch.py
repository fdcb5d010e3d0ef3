import os
import shutil
from dataclasses import replace

import pytest
from PIL import Image

from app.domain.progress import Progress
from app.services.inference.batch import open_batch
from app.services.inference.directory_watcher import DirectoryWatcher
from app.services.inference.predictors import ModelChoice
from app.services.inference.sources import find_media
from app.storage import prediction_cache as storage
from tests.support.batches import (
    CARD,
    copy_images,
    correct_image,
    make_cached_batch,
    make_detections,
    record_inputs,
    reopen_batch,
    summarize_batch,
)
from yolocore.errors import InputError, Stopped
from yolocore.weights.model_file import load_model, save_model


@pytest.fixture
def directory(shapes, tmp_path):
    return copy_images(shapes[1], tmp_path / "photos")


@pytest.fixture
def choice(shapes_model):
    return ModelChoice(shapes_model, one_pass=True)


def open_directory(directory, choice):
    return open_batch(find_media([directory])[0], choice)


def run_batch(batch):
    list(batch.predict_pending())
    return batch


def test_a_stopped_batch_goes_on_without_repeating_work(directory, choice):
    batch, reports = open_directory(directory, choice), []
    with pytest.raises(Stopped):
        list(
            batch.predict_pending(Progress(lambda *_: reports.append(1), lambda: len(reports) > 2))
        )
    batch = open_directory(directory, choice)
    calls = record_inputs(batch)
    assert (len(batch.pending_indices), len(run_batch(batch).pending_indices), len(calls)) == (
        5,
        0,
        5,
    )
    direct = [len(choice.open().detect_file(path)) for path in batch.paths]
    assert summarize_batch(batch).object_counts.tolist() == direct


def test_another_model_setting_or_file_is_never_answered_from_the_store(
    directory, choice, tmp_path
):
    choice = replace(choice, path=shutil.copyfile(choice.path, tmp_path / "model.safetensors"))
    run_batch(open_directory(directory, choice))
    assert len(open_directory(directory, choice).pending_indices) == 0
    for change in ({"iou": 0.6}, {"image_size": 128}, {"tiles": True}, {"intensity": (0, 9)}):
        assert len(open_directory(directory, replace(choice, **change)).pending_indices) == 8, (
            change
        )
    shutil.copyfile(directory / "picture24.jpg", directory / "picture25.jpg")
    assert open_directory(directory, choice).pending_indices.tolist() == [1]
    model = load_model(choice.path)
    save_model(choice.path, replace(model, card=replace(model.card, classes=("a", "b"))))
    assert len(open_directory(directory, choice).pending_indices) == 8


@pytest.mark.skipif(os.name == "nt", reason="Windows keeps no time of a file's last change")
def test_another_file_with_the_same_size_and_date_is_noticed(tmp_path):
    path = make_cached_batch(tmp_path, {"a.bmp": make_detections((0, 0.9))}).paths[0]
    before = path.stat()
    while path.stat().st_ctime_ns == before.st_ctime_ns:
        Image.new("RGB", (64, 48), "white").save(path)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert len(reopen_batch(tmp_path).pending_indices) == 1


def test_an_unreadable_photo_is_named_and_is_not_empty(directory, choice):
    (directory / "broken.jpg").write_text("no picture")
    summary = summarize_batch(run_batch(open_directory(directory, choice)))
    assert (summary.image_count, summary.unreadable_indices.tolist(), summary.pending_count) == (
        8,
        [0],
        0,
    )
    assert "broken.jpg" in summary.table.problems[0].message


def test_a_correction_outlives_a_move_and_the_model_but_not_the_picture(tmp_path):
    correct_image(
        make_cached_batch(tmp_path / "a", {"1.bmp": make_detections(), "2.bmp": make_detections()}),
        0,
        "fox",
        "fox",
    )
    (tmp_path / "a").rename(tmp_path / "b")
    other = replace(CARD, classes=("owl", "fox"))
    batch = make_cached_batch(tmp_path / "b", {"1.bmp": make_detections((0, 0.9), (1, 0.9))}, other)
    assert summarize_batch(batch).counts[0].tolist() == [1, 2]
    Image.new("RGB", (64, 48), "white").save(batch.paths[0])
    assert not reopen_batch(tmp_path / "b").take_snapshot().manual_labels
    with pytest.raises(InputError, match="changed"):
        correct_image(batch, 0, "fox")


def test_only_the_latest_detectors_results_are_kept(tmp_path, monkeypatch):
    batch = make_cached_batch(tmp_path, {"a.png": make_detections((0, 0.9))})
    monkeypatch.setattr(storage, "MAX_DETECTORS", 2)
    for key in "ab":
        batch.cache.begin(key)
    assert (summarize_batch(batch).image_count, len(batch.pending_indices)) == (0, 1)


def test_a_damaged_cache_is_rebuilt_and_corrections_survive(directory, choice, home):
    batch = run_batch(open_directory(directory, choice))
    correct_image(batch, 0, *["disc"] * 9)
    batch.close()
    (home / "results.sqlite").write_bytes(b"not a database" * 99)
    batch = open_directory(directory, choice)
    assert len(batch.pending_indices) == 8
    assert summarize_batch(run_batch(batch)).counts[0].tolist() == [9, 0]


def test_damaged_corrections_are_restored_from_their_backup(tmp_path, home):
    correct_image(batch := make_cached_batch(tmp_path, {"a.png": make_detections()}), 0, "fox")
    batch.close()
    reopen_batch(tmp_path).close()
    (home / "corrections.sqlite").write_bytes(b"not a database" * 99)
    with pytest.raises(InputError, match="restored from the backup"):
        reopen_batch(tmp_path)
    assert summarize_batch(reopen_batch(tmp_path)).counts.tolist() == [[0, 1]]


def test_a_watched_photo_is_counted_once_it_is_whole_and_only_once(directory, choice, shapes):
    batch = run_batch(open_directory(directory, choice))
    watcher, calls = DirectoryWatcher(batch, directory), record_inputs(batch)

    def count_after_polls(polls):
        for _ in range(polls):
            watcher.poll()
            run_batch(batch)
        return summarize_batch(batch).image_count

    content = shapes[0][0].path.read_bytes()
    (directory / "new.jpg").write_bytes(content[: len(content) // 2])
    assert count_after_polls(3) == 8
    (directory / "new.jpg").write_bytes(content)
    assert [count_after_polls(1), count_after_polls(1), count_after_polls(3), len(calls)] == [
        8,
        9,
        9,
        1,
    ]
    assert not batch.problems
    (directory / "new.jpg").rename(directory / "renamed.jpg")
    assert count_after_polls(3) == 9
