from dataclasses import replace
from datetime import datetime

import numpy as np
import pytest

from app.domain.labels import ImageState, Origin
from app.domain.results import Correction
from app.services.analysis import groups
from app.services.analysis.groups import ImageCategory, ImageFilter
from app.services.inference.project_transfer import transfer_corrections
from app.services.labelling.class_edits import add_class
from tests.support.batches import (
    CARD,
    DESCRIPTOR,
    correct_image,
    make_cached_batch,
    make_detections,
    make_result,
    reopen_batch,
    summarize_batch,
)
from yolocore.evaluation.count_intervals import CountEstimate
from yolocore.weights.calibration import ONE_PASS, Calibration, CountErrors

ERRORS = CountErrors(labelled=200, found=200, squared_error=60, degrees_of_freedom=20)
CALIBRATION = Calibration(ONE_PASS, 0.5, 0.5, (0.3, 0.7), (ERRORS, ERRORS), 40, 0.8, 0.5, 0.9, 0.9)
CALIBRATED = CARD.with_calibration(replace(CALIBRATION, descriptors=(tuple(DESCRIPTOR),) * 40))


@pytest.fixture
def batch(tmp_path):
    def at(day, hour, detected):
        return make_result(detected, datetime(2026, 5, day, hour))

    results = {
        "a.png": at(1, 6, make_detections((0, 0.9), (0, 0.8), (1, 0.2))),
        "b.png": at(9, 6, make_detections((1, 0.52))),
        "north/c.png": at(9, 22, make_detections((0, 0.9), (1, 0.9))),
        "north/d.png": make_detections((0, 0.1)),
        "north/e.png": None,
    }
    return make_cached_batch(tmp_path / "photos", results)


def test_the_slider_and_the_class_filter_need_no_model(batch):
    assert summarize_batch(batch).object_counts.tolist() == [2, 1, 2, 0, 0]
    assert summarize_batch(batch, confidence=0.15).object_counts.tolist() == [3, 1, 2, 0, 0]
    assert summarize_batch(batch, classes=(1,)).object_counts.tolist() == [0, 1, 1, 0, 0]


@pytest.mark.parametrize(
    ("expected", "indexes"),
    [
        (ImageFilter(), [0, 1, 2, 3]),
        (ImageFilter(ImageCategory.EMPTY), [3]),
        (ImageFilter(ImageCategory.EMPTY, class_index=1), [0, 3]),
        (ImageFilter(ImageCategory.UNCERTAIN), [1]),
        (ImageFilter(class_index=0), [0, 2]),
        (ImageFilter(class_index=0, min_count=2), [0]),
        (ImageFilter(ImageCategory.NON_EMPTY, max_count=1), [1]),
        (ImageFilter(directory="north"), [2, 3]),
    ],
)
def test_filters(batch, expected, indexes):
    assert groups.select_images(summarize_batch(batch), expected).tolist() == indexes


def test_counts_by_folder_and_time(batch):
    summary = summarize_batch(batch)
    directories = [
        (f.name, f.image_count, f.counts.tolist()) for f in groups.count_by_directory(summary)
    ]
    assert directories == [("", 2, [2, 1]), ("north", 2, [1, 1])]
    days, hours = groups.count_by_period(summary), groups.count_by_hour(summary)
    assert (days.labels[0], days.counts.sum(1).tolist()) == ("2026-05-01", [2, *[0] * 7, 3])
    assert (hours.counts[6].tolist(), hours.counts[22].tolist()) == ([2, 1], [1, 1])


def test_totals_follow_a_fix_for_the_classes_that_were_looked_for(batch):
    correct_image(batch, 2, "deer", "deer", "deer", classes=["deer"])
    summary = summarize_batch(batch)
    assert (summary.counts[2].tolist(), summary.totals[0].count, summary.is_checked[2]) == (
        [3, 1],
        5,
        False,
    )
    assert summarize_batch(batch, classes=(0,)).is_checked[2]
    batch.label_reader.corrections.put(batch.paths[2], batch.get_stat(2), Correction())
    assert summarize_batch(reopen_batch(batch.root)).totals[0].count == 3


def test_a_half_fixed_photo_counts_as_it_stands_but_is_not_exact(batch):
    correct_image(batch, 0, "fox", checked=False)
    summary = summarize_batch(batch)
    assert (summary.counts[0].tolist(), summary.is_checked[0]) == ([0, 1], False)


def test_validation_gives_a_range_only_at_the_models_own_thresholds(tmp_path):
    results = {f"{n}.png": make_detections((0, 0.4), (1, 0.6), (1, 0.8)) for n in range(30)}
    batch = make_cached_batch(tmp_path, results, CALIBRATED)
    deer, fox = summarize_batch(batch).totals.values()
    assert (deer.count, fox.count, deer.low < 30 < deer.high) == (30, 30, True)
    moved = summarize_batch(batch, confidence=0.45).totals[0]
    assert (moved.low, "settings" in moved.reason) == (None, True)


def test_a_sample_mends_a_biased_total_and_narrows_to_the_truth(tmp_path):
    truth = np.random.default_rng(0).poisson(8, 80)
    detected = np.random.default_rng(1).binomial(truth, 0.7)
    batch = make_cached_batch(
        tmp_path, {f"{n}.png": make_detections(*[(0, 0.9)] * detected[n]) for n in range(80)}
    )
    order, widths = summarize_batch(batch).sample_order.tolist(), []
    for drawn in (order[:15], order[15:50]):
        for index in drawn:
            correct_image(batch, index, *["deer"] * truth[index], in_sample=True)
        total = summarize_batch(reopen_batch(tmp_path)).totals[0]
        assert detected.sum() < total.low <= truth.sum() <= total.high
        widths.append(total.high - total.low)
    assert widths[1] < widths[0] / 2
    for index in order[50:]:
        correct_image(batch, index, *["deer"] * truth[index])
    assert summarize_batch(batch).totals[0] == CountEstimate(*[truth.sum()] * 3)


def test_photos_that_the_user_picked_are_no_sample(tmp_path):
    batch = make_cached_batch(tmp_path, {f"{n}.png": make_detections((0, 0.9)) for n in range(30)})
    for index in summarize_batch(batch).sample_order[:10].tolist():
        correct_image(batch, index, *["deer"] * 5)
    summary = summarize_batch(batch)
    assert (len(summary.sample), summary.totals[0].count, summary.totals[0].low) == (0, 70, None)


def test_corrections_join_the_project_and_leave_its_labels_alone(batch, project):
    store = project.store
    store.apply_edit(add_class(store, "Deer"))
    correct_image(batch, 0, "deer", "fox")
    correct_image(batch, 1, "deer", classes=["deer"])
    correct_image(batch, 3)
    joining = transfer_corrections(project, batch, [0, 1, 3])
    store.apply_edit(joining.edit)
    labelled = {
        image.path.name: (image.state, [box.origin for box in store.get_image_boxes(image.id)])
        for image in store.iter_images(store.get_image_ids())
    }
    assert labelled == {
        "a.png": (ImageState.LABELLED, [Origin.DRAWN] * 2),
        "b.png": (ImageState.UNFINISHED, [Origin.DRAWN]),
        "d.png": (ImageState.LABELLED, []),
    }
    assert [item.name for item in store.get_classes()] == ["Deer", "fox"]
    again = transfer_corrections(project, batch, [0, 1, 3])
    assert (again.unchanged_count, list(again.edit.changes)) == (3, [])
