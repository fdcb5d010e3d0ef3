from pathlib import Path

import numpy as np
import pytest

from app.domain.mistakes import MistakeKind
from app.services.datasets.samples import LabelledSamples
from app.services.labelling import edits
from app.services.review.audit import audit_project
from app.services.review.suspects import rank_suspects
from tests.support.projects import fill_project
from tests.support.synthetic_images import draw_shapes
from yolocore.boxes import Detections
from yolocore.data.sample import Sample
from yolocore.errors import InputError
from yolocore.training import planner
from yolocore.training.settings import TrainOptions


def test_an_audit_ranks_wrong_labels_first_and_reports_a_corrupt_image(
    project, shapes_model, tmp_path, monkeypatch
):
    monkeypatch.setattr(planner, "compute_total_images", lambda *_: 530)
    samples = draw_shapes(tmp_path / "set", 30, seed=5)
    ids, store, skipped = fill_project(project, samples), project.store, []
    removed, reclassed = (store.get_image_boxes(image_id)[0] for image_id in ids[:2])
    store.apply_edit(edits.delete_boxes([removed.id]))
    store.apply_edit(edits.reclass_boxes([reclassed.id], 3 - reclassed.class_id))
    samples[9].path.write_bytes(samples[9].path.read_bytes()[:300])
    options = TrainOptions(shapes_model, image_size=96)
    suspects = audit_project(project, options, on_skipped=skipped.append)
    assert {(ids[0], MistakeKind.FALSE_POSITIVE), (ids[1], MistakeKind.WRONG_CLASS)} <= {
        (suspect.image_id, suspect.kind) for suspect in suspects[:4]
    }
    assert [problem.file for problem in skipped] == [samples[9].path]
    assert ids[9] not in {suspect.image_id for suspect in suspects}


def test_an_audit_of_too_few_images_or_boxes_says_so(project, shapes):
    fill_project(project, [Sample.of(sample.path, [], []) for sample in shapes[0][:5]])
    with pytest.raises(InputError, match="Label 7 more"):
        audit_project(project, TrainOptions())
    fill_project(project, [Sample.of(sample.path, [], []) for sample in shapes[0][5:]])
    with pytest.raises(InputError, match="have boxes"):
        audit_project(project, TrainOptions())


XYXY = np.arange(4)[:, None] * 50.0 + (0, 0, 40, 40)


def make_image(classes, detected_classes, xyxy=XYXY):
    sample = Sample.of(Path(), xyxy[: len(classes)], classes, size_wh=(999, 999))
    count = len(detected_classes)
    return sample, Detections(XYXY[:count], np.full(count, 0.9), np.array(detected_classes, int))


def rank_images(images, classes=3):
    samples, detections = zip(*images, strict=True)
    labelled = LabelledSamples(list(samples), list(range(len(samples))))
    suspects = rank_suspects(
        labelled, detections, {class_index: class_index + 1 for class_index in range(classes)}
    )
    assert all(0 < suspect.score <= 1 for suspect in suspects)
    return [(suspect.image_id, suspect.kind) for suspect in suspects]


@pytest.mark.parametrize("classes", [1, 3])
def test_each_kind_of_error_is_found_and_correct_labels_are_not_reported(classes):
    correct = [make_image([n % classes] * 4, [n % classes] * 4) for n in range(60)]
    faulty = {
        MistakeKind.FALSE_POSITIVE: make_image([0] * 3, [0] * 4),
        MistakeKind.FALSE_NEGATIVE: make_image([0] * 4, [0] * 3),
        MistakeKind.LOOSE: make_image([0], [0], XYXY + np.array([0, 0, 0, 60])),
    }
    if classes > 1:
        faulty[MistakeKind.WRONG_CLASS] = make_image([0, 0, 2], [0] * 3)
    assert sorted(rank_images([*faulty.values(), *correct], classes)) == list(enumerate(faulty))


def test_a_label_whose_class_is_unique_in_its_image_ranks_first():
    """The model errs once in every image, and each image holds one class."""
    usual = [make_image([n % 3] * 4, [n % 3] * 3 + [(n + 1) % 3]) for n in range(60)]
    assert rank_images([*usual, make_image([0, 0, 0, 1], [0] * 4)])[0] == (
        60,
        MistakeKind.WRONG_CLASS,
    )


def test_a_model_that_finds_nothing_or_labels_that_are_empty_break_nothing():
    assert rank_images([make_image([], [])] * 3) == []
    assert rank_images([make_image([0, 1], [])] * 30) == []
