"""A person's boxes on a project's images, in counts."""

import csv
import json

import numpy as np
import openpyxl
import pytest
from PIL import Image

from app.cli.main import run_command
from app.domain.labels import Box, ImageState, Origin
from app.domain.results import Provenance
from app.services.datasets.image_files import add_images
from app.services.labelling import edits
from app.services.labelling.class_edits import add_class
from tests.support.batches import (
    correct_image,
    make_cached_batch,
    make_detections,
    reopen_batch,
    summarize_batch,
)
from yolocore.evaluation.count_intervals import CountEstimate


def create_batch(project, directory, results, class_names=("Deer", "fox")):
    make_cached_batch(directory, results)
    add_images(project, [directory])
    for name in class_names:
        project.store.apply_edit(add_class(project.store, name))
    return reopen_batch(directory, project=project)


def add_labels(batch, index, count, finish=True):
    store = batch.label_reader.project.store
    image = batch.label_reader.find_image(batch.paths[index], batch.get_stat(index))
    store.apply_edit(
        edits.add_boxes(image, [Box(image.id, 1, (n, 2, n + 10, 12)) for n in range(count)])
    )
    if finish:
        store.apply_edit(edits.mark_labelled([image.id]))
    batch.read_labels([index])


@pytest.fixture
def batch(project, tmp_path):
    results = {f"{n}.png": make_detections(*[(0, 0.9)] * 7, (1, 0.9)) for n in range(3)}
    return create_batch(project, tmp_path / "photos", results)


def test_only_finished_labels_replace_the_models_boxes(batch):
    add_labels(batch, 0, 10)
    add_labels(batch, 1, 2, finish=False)
    summary = summarize_batch(batch)
    assert summary.counts.tolist() == [[10, 0], [7, 1], [7, 1]]
    assert summary.is_checked.tolist() == [True, False, False]
    assert summary.provenance.tolist() == [Provenance.LABEL, Provenance.MODEL, Provenance.MODEL]
    add_labels(batch, 1, 0)
    add_labels(batch, 2, 0)
    assert summarize_batch(batch).totals[0] == CountEstimate(12, 12, 12)


def test_labels_do_not_apply_to_a_replaced_file(batch, project):
    add_labels(batch, 0, 10)
    Image.new("RGB", (64, 48), "white").save(batch.paths[0])
    assert not reopen_batch(batch.root, project=project).take_snapshot().manual_labels


def test_a_correction_of_a_project_image_is_an_edit_of_its_labels(batch, project):
    correct_image(batch, 0, "deer", "deer", classes=["deer"])
    assert project.store.get_image(1).state is ImageState.UNFINISHED
    assert summarize_batch(reopen_batch(batch.root, project=project)).counts[0].tolist() == [2, 1]
    correct_image(batch, 0, classes=["fox"])
    assert project.store.get_image(1).state is ImageState.LABELLED
    assert [box.origin for box in project.store.get_image_boxes(1)] == [Origin.DRAWN] * 2
    assert batch.label_reader.corrections.store.read_all() == []


def test_a_class_that_the_project_lacks_is_not_added_or_taken_for_absent(project, tmp_path):
    results = {"a.png": make_detections((0, 0.9), (1, 0.9))}
    batch = create_batch(project, tmp_path / "photos", results, ["deer"])
    add_labels(batch, 0, 3)
    assert summarize_batch(batch).counts.tolist() == [[3, 1]]
    assert not summarize_batch(batch).is_checked[0]
    correct_image(batch, 0, "deer", "fox", "fox")
    assert summarize_batch(reopen_batch(batch.root, project=project)).counts.tolist() == [[1, 2]]
    assert [label_class.name for label_class in project.store.get_classes()] == ["deer"]


def test_the_sample_skips_labelled_images_and_is_not_biased_by_them(project, tmp_path):
    results = {f"{n}.png": make_detections((0, 0.9)) for n in range(40)}
    batch = create_batch(project, tmp_path / "photos", results)
    labelled = summarize_batch(batch).sample_order[:10].tolist()
    for index in labelled:
        add_labels(batch, index, 9)
    order = summarize_batch(batch).sample_order
    assert not np.isin(order, labelled).any()
    for index in order[:10].tolist():
        correct_image(batch, index, "deer", in_sample=True)
    summary = summarize_batch(reopen_batch(batch.root, project=project))
    assert summary.sample.tolist() == order[:10].tolist()
    assert summary.totals[0].count == 10 * 9 + 30


def test_a_project_without_a_model_gives_its_table_and_report(batch, project, tmp_path):
    add_labels(batch, 0, 10)
    output = tmp_path / "out"
    assert (
        run_command(list(map(str, ["detect", project.directory, batch.root, "--out", output]))) == 0
    )
    summary = json.loads((output / "summary.json").read_text())
    assert summary["totals"]["Deer"] == {"count": 10, "low": 10, "high": 10}
    assert summary["images"] == 1
    rows = list(csv.DictReader((output / "photos.csv").read_text("utf-8-sig").splitlines()))
    assert [row["Deer"] for row in rows] == ["10", "", ""]
    assert [row["Note"] for row in rows] == ["Labelled", "Not labelled", "Not labelled"]
    sheet = openpyxl.load_workbook(output / "results.xlsx")["Boxes"]
    assert [row[-1] for row in sheet.values] == ["Boxes by", *["Person"] * 10]
    assert "2 photos are not labelled" in (output / "report.html").read_text("utf-8")
