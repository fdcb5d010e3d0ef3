"""Suggestions, the forecast of a run, and click to box."""

import numpy as np

from app.domain.labels import ImageState
from app.services.datasets.samples import get_labelled_ids
from app.services.labelling import edits
from app.services.labelling.suggestions import (
    as_suggestions,
    filter_undecided,
    find_finishable,
    replace_pending,
)
from app.services.training.preflight import forecast_run
from tests.support.projects import fill_project
from tests.support.synthetic_images import draw_shapes
from yolocore.boxes import Detections
from yolocore.data.sample import Sample
from yolocore.training.settings import TrainOptions


def make_detections(*rows):
    table = np.array(rows, float).reshape(-1, 6)
    return Detections(table[:, :4], table[:, 4], table[:, 5].astype(int))


def test_suggestions_never_cover_a_label_and_a_rejection_outlives_the_model(project, shapes):
    (image_id,) = fill_project(project, shapes[0][:1], state=ImageState.UNLABELLED)
    store = project.store

    def store_suggestions(*rows):
        store.apply_edit(
            replace_pending(
                store.get_suggestions(image_id),
                as_suggestions(image_id, make_detections(*rows), {0: 1, 1: 2}),
            )
        )
        return filter_undecided(store.get_suggestions(image_id), store.get_image_boxes(image_id))

    first = store_suggestions(
        (0, 0, 20, 20, 0.9, 0),
        (0, 0, 20, 21, 0.5, 1),
        (30, 0, 50, 20, 0.8, 0),
        (60, 0, 80, 20, 0.7, 5),
    )
    assert [suggestion.score for suggestion in first] == [0.9, 0.8]
    assert get_labelled_ids(project) == []
    assert store.get_image_boxes(image_id) == []
    store.apply_edit(edits.reject_suggestions(store.get_image(image_id), first[:1]))
    store.apply_edit(edits.accept_suggestions(store.get_image(image_id), first[1:]))
    later = store_suggestions(
        (1, 1, 21, 21, 0.95, 0), (31, 0, 51, 20, 0.9, 1), (60, 40, 80, 60, 0.6, 1)
    )
    assert [suggestion.score for suggestion in later] == [0.6]
    assert [(box.xyxy, box.origin) for box in store.get_image_boxes(image_id)] == [
        ((30, 0, 50, 20), "accepted")
    ]
    assert not edits.leave_image(store.get_image(image_id), has_boxes=True, undecided=True).changes
    assert find_finishable(store, 0.5) == []
    assert find_finishable(store, 0.7) == [image_id]


def test_the_forecast_warns_of_what_would_degrade_a_run(project, shapes, tmp_path):
    assert "Nothing is labelled" in forecast_run(project, TrainOptions(), published=True).blocker
    samples = draw_shapes(tmp_path / "set", 20)
    fill_project(project, samples)
    fill_project(project, [Sample.of(shapes[0][0].path, [(1, 1, 9, 9)] * 2, [0, 0])], ["emu"])
    fill_project(project, shapes[1][:3], state=ImageState.UNFINISHED)
    samples[0].path.unlink()
    forecast = forecast_run(project, TrainOptions(network="classic", device="cpu"), published=False)
    assert "classic YOLOv5n from random weights on 17 images. 4 more check it" in forecast.summary
    assert forecast.unfinished_count == 3
    assert all(
        words in " ".join(forecast.warnings)
        for words in ("1 labelled image is missing", "emu (2)", "starts from nothing")
    )
