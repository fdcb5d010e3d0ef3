"""The labelling effort that the model saves, and the audit's recall of corrupted labels."""

import random
import time
from collections import Counter
from dataclasses import replace

import numpy as np

from app.domain.datasets import ImageRecord
from app.domain.labels import Origin, Split
from app.services.assist import auto_retrain
from app.services.assist.active_learning import rank_unlabelled_images
from app.services.datasets.image_files import read_image_metadata
from app.services.datasets.samples import get_class_indices
from app.services.datasets.validation import should_withhold_suggestions
from app.services.inference.predictors import open_detector
from app.services.labelling import click_to_box, edits, suggestions
from app.services.project.model_in_use import get_model_in_use
from app.services.project.projects import open_project
from app.services.review.audit import audit_project
from app.services.review.evaluation import evaluate_model
from app.services.training.train import train_project
from app.storage.bulk_insert import insert_records
from benchmarks.common import (
    DATASETS,
    WEIGHTS,
    get_project_directory,
    load_foundation,
    make_parser,
    print_metrics,
    reset_work_path,
)
from yolocore.boxes import compute_iou
from yolocore.data.sample import Sample
from yolocore.training.settings import TrainOptions
from yolocore.training.trainer import train

DRAW, ADJUST, RECLASS, REJECT, FINISH = 3, 2, 1, 1, 1


def read_ground_truth(dataset):
    with open_project(get_project_directory(dataset), edit=False) as project:
        store = project.store
        return list(store.iter_labels(store.get_image_ids())), [
            item.name for item in store.get_classes()
        ]


def create_project(name, truth, names):
    """Create a project with the images of `truth` and the classes `names`, but no labels."""
    project = open_project(reset_work_path(name), create=True)
    ids = insert_records(
        project.store, [ImageRecord(read_image_metadata(image.path)) for image, _ in truth], names
    )
    return project, dict(zip(ids, (boxes for _, boxes in truth), strict=True))


def label_image(store, image_id, boxes):
    store.apply_edit(
        edits.merge_edits(
            edits.add_boxes(store.get_image(image_id), boxes), edits.mark_labelled([image_id])
        )
    )


def simulate_corrections(suggested, true_boxes, actions):
    """Return `suggested` as corrected against `true_boxes`. A close box is left unchanged."""
    overlap = compute_iou(suggestions.to_xyxy(suggested), suggestions.to_xyxy(true_boxes))
    final, rows, columns = list(true_boxes), set(), set()
    for row, column in sorted(
        np.argwhere(overlap >= 0.3).tolist(), key=lambda pair: -overlap[tuple(pair)]
    ):
        if row not in rows and column not in columns:
            rows.add(row)
            columns.add(column)
            actions["reclass"] += RECLASS * (suggested[row].class_id != final[column].class_id)
            is_loose = overlap[row, column] < 0.7
            actions["adjust"] += ADJUST * int(is_loose)
            xyxy = (final[column] if is_loose else suggested[row]).xyxy
            final[column] = replace(final[column], xyxy=xyxy, origin=Origin.ACCEPTED)
    actions.update(
        reject=REJECT * (len(suggested) - len(rows)),
        draw=DRAW * (len(final) - len(columns)),
        finish=FINISH,
    )
    return final


def count_manual_actions(boxes):
    return DRAW * len(boxes) + FINISH


def measure_labelling(dataset):
    """Simulate Label, where accepted boxes do not validate and some images get no suggestions."""
    project, truth = create_project(f"labeller-{dataset}", *read_ground_truth(dataset))
    store, actions, detector, trained_count, training = project.store, Counter(), None, 0, 0.0
    withheld = []
    for done, image_id in enumerate(store.get_image_ids()):
        if done >= auto_retrain.get_next_run_image_count(trained_count):
            started, trained_count = time.perf_counter(), done
            outcome = auto_retrain.retrain_model(project, TrainOptions(WEIGHTS)).outcome
            training += time.perf_counter() - started
            detector = open_detector(get_model_in_use(project))
            detector = replace(detector, confidence=detector.card.suggesting_confidence)
            print_metrics(
                f"after {done} images", actions=actions.total(), new_model=outcome.name.lower()
            )
        image, suggested = store.get_image(image_id), []
        if detector and should_withhold_suggestions(project, image):
            withheld.append(count_manual_actions(truth[image_id]))
        elif detector:
            class_ids = suggestions.match_class_ids(store.get_classes(), detector.info.classes)
            detections = detector.detect_file(image.path)
            suggested = suggestions.as_suggestions(image_id, detections, class_ids)
        label_image(store, image_id, simulate_corrections(suggested, truth[image_id], actions))
    manual = sum(map(count_manual_actions, truth.values()))
    print_metrics(
        f"labeller {dataset}",
        share=actions.total() / manual,
        withheld_images=len(withheld),
        share_on_the_others=(actions.total() - sum(withheld)) / (manual - sum(withheld)),
        by_hand=manual,
        **actions,
        training_seconds=training,
    )


def measure_ranking(dataset):
    """Train on 12 random images plus 16 ranked or random ones, and score on 60 others."""
    scores = {"best next": [], "random": []}
    for seed in range(3):
        labelled, names = read_ground_truth(dataset)
        random.Random(seed).shuffle(labelled)
        project, truth = create_project(f"ordering-{dataset}", labelled[:-60], names)
        test_project, test_labels = create_project(f"judge-{dataset}", labelled[-60:], names)
        for owner, labels in (
            (project, list(truth.items())[:12]),
            (test_project, test_labels.items()),
        ):
            for image_id, boxes in labels:
                label_image(owner.store, image_id, boxes)
        test_project.store.apply_edit(edits.move_to_split(list(test_labels), Split.VAL))
        options, first = TrainOptions(WEIGHTS, effort="quick", seed=seed), list(truth)[:12]
        ranked = rank_unlabelled_images(
            project, open_detector(train_project(project, options).model)
        )
        for name, selected in (("best next", ranked[:16]), ("random", list(truth)[12:28])):
            indices = get_class_indices(project)
            samples = [
                Sample.of(
                    project.store.get_image(id_).path,
                    [box.xyxy for box in truth[id_]],
                    [indices[box.class_id] for box in truth[id_]],
                )
                for id_ in first + selected
            ]
            model = train(
                samples, [], names, reset_work_path(f"ordering-run-{dataset}"), options
            ).model
            scores[name].append(
                round(evaluate_model(test_project, open_detector(model)).scores.map50_95, 3)
            )
        project.close()
        test_project.close()
    print_metrics(f"ordering {dataset}", **scores)


def measure_audit(dataset):
    project, truth = create_project(f"audit-{dataset}", *read_ground_truth(dataset))
    rng, class_ids = random.Random(0), [item.id for item in project.store.get_classes()]
    corrupted = rng.sample(
        [image_id for image_id in truth if truth[image_id]], round(0.06 * len(truth))
    )
    for index, image_id in enumerate(corrupted):
        box = truth[image_id].pop(rng.randrange(len(truth[image_id])))
        if index % 2:
            truth[image_id].append(
                replace(
                    box, class_id=rng.choice([item for item in class_ids if item != box.class_id])
                )
            )
    for image_id, boxes in truth.items():
        label_image(project.store, image_id, boxes)
    started = time.perf_counter()
    ranked = list(
        dict.fromkeys(item.image_id for item in audit_project(project, TrainOptions(WEIGHTS)))
    )
    caught = len(set(ranked[: round(0.18 * len(truth))]) & set(corrupted))
    print_metrics(
        f"audit {dataset}",
        share=caught / len(corrupted),
        caught=caught,
        spoiled=len(corrupted),
        seconds=time.perf_counter() - started,
    )


def measure_clicks(dataset):
    """Click the center of each box, on every twentieth image."""
    sam, overlaps, encode_times, click_times = load_foundation().sam, [], [], []
    for image, boxes in read_ground_truth(dataset)[0][::20]:
        started = time.perf_counter()
        encoded = click_to_box.embed_file(sam, image.path, (image.width, image.height))
        encode_times.append(time.perf_counter() - started)
        for x1, y1, x2, y2 in (box.xyxy for box in boxes):
            started = time.perf_counter()
            predicted = click_to_box.predict_box(sam, encoded, (x1 + x2) / 2, (y1 + y2) / 2) or (
                0,
                0,
                0,
                0,
            )
            click_times.append(time.perf_counter() - started)
            overlaps.append(compute_iou(np.array([predicted]), np.array([(x1, y1, x2, y2)])).item())
    metrics = {
        "mean_iou": np.mean(overlaps),
        "median_iou": np.median(overlaps),
        "over_0.7": np.mean(np.array(overlaps) > 0.7),
    }
    print_metrics(
        f"click {dataset}",
        boxes=len(overlaps),
        **metrics,
        encode_seconds=np.median(encode_times),
        click_seconds=np.median(click_times),
    )


if __name__ == "__main__":
    parts = {
        "labeller": measure_labelling,
        "ordering": measure_ranking,
        "audit": measure_audit,
        "click": measure_clicks,
    }
    parser = make_parser(__doc__, parts)
    parser.add_argument("--datasets", nargs="+", default=DATASETS)
    options = parser.parse_args()
    for part in options.parts:
        for dataset in options.datasets:
            parts[part](dataset)
