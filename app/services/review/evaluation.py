"""Scoring a model on a project."""

import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from app.domain.datasets import Problem
from app.domain.labels import Split
from app.domain.progress import SILENT, Progress
from app.services.datasets.holdout import MIN_IMAGES_FOR_VALIDATION, VALIDATION_FRACTION
from app.services.datasets.leaks import SplitProblem, check_splits
from app.services.datasets.samples import LabelledSamples, get_labelled_ids, load_samples
from app.services.datasets.validation import select_scoring_images
from app.services.inference.predictors import with_intensity
from app.services.inference.stream import predict_images
from app.services.labelling.suggestions import match_class_ids
from app.services.project.projects import Project
from app.services.project.runs import INFLATED_WARNING
from yolocore.boxes import Detections
from yolocore.errors import InputError
from yolocore.evaluation.count_intervals import MIN_IMAGES
from yolocore.evaluation.count_thresholds import filter_for_display
from yolocore.evaluation.evaluate import configure_for_scoring
from yolocore.evaluation.matching import Matches, match_detections
from yolocore.evaluation.scores import DetectionScores, compute_scores
from yolocore.inference.detector import Detector
from yolocore.inference.predictor import PredictorInfo
from yolocore.language import tr, tr_n, tr_noop
from yolocore.weights.model_file import ModelCard


class NothingToScoreError(InputError):
    """The images to score on hold no labelled box."""

    def __init__(self, message: str, split_problem: SplitProblem | None = None) -> None:
        super().__init__(message)
        self.split_problem = split_problem


@dataclass(frozen=True)
class ImageSelection:
    """The images to score on, with notes on their selection."""

    image_ids: Sequence[int]
    notes: Sequence[str] = ()
    split_problem: SplitProblem | None = None
    uses_accepted_boxes: bool = False


@dataclass(frozen=True)
class LabelledDetections:
    """Labelled images with a model's detections in each, and those that could not be read."""

    labelled: LabelledSamples
    detections: list[Detections]
    skipped: list[Problem]


@dataclass(frozen=True)
class Evaluation:
    """A model's detections, matches and scores on some of a project's labelled images."""

    card: ModelCard
    info: PredictorInfo
    labelled: LabelledSamples
    detections: list[Detections]
    matches: list[Matches]
    scores: DetectionScores
    class_ids: dict[int, int]  # the project's id for each of the model's classes that it has
    unmatched: list[str]  # the project's classes that the model does not know
    skipped: list[Problem]
    selection: ImageSelection

    @functools.cached_property
    def displayed_detections(self) -> list[Detections]:
        """Each image's detections as the application displays them, before the thresholds."""
        return [
            filter_for_display(detections, self.card.exclusive_classes)
            for detections in self.detections
        ]

    @property
    def uses_accepted_boxes(self) -> bool:
        return self.selection.uses_accepted_boxes

    @property
    def possibly_inflated(self) -> bool:
        problem = self.selection.split_problem
        return self.card.foreign or self.uses_accepted_boxes or bool(problem and problem.image_ids)

    @property
    def caveats(self) -> list[str]:
        """The notes on the score, except those on the splits and the unreadable images."""
        caveats = [
            self.card.foreign and tr(INFLATED_WARNING),
            *self.selection.notes,
            self.unmatched
            and tr(
                "Not scored, as the model does not know them: {names}.",
                names=", ".join(self.unmatched),
            ),
        ]
        return [caveat for caveat in caveats if isinstance(caveat, str)]

    @property
    def notes(self) -> list[str]:
        """All notes on the score."""
        problem, skipped = self.selection.split_problem, self.skipped
        return [
            *self.caveats,
            *([problem.message] if problem else []),
            *([format_skipped_heading(skipped), *map(str, skipped)] if skipped else []),
        ]


def evaluate_model(
    project: Project,
    detector: Detector,
    split: Split | None = None,
    progress: Progress = SILENT,
    *,
    model_paths: Sequence[Path] = (),
    image_ids: Sequence[int] | None = None,
) -> Evaluation:
    """Score `detector` on `image_ids`, on `split`, or on the images that validate a run.

    Without `image_ids`, the training images of `model_paths` are excluded. The store is only read.
    """
    card, class_ids = (
        detector.card,
        match_class_ids(project.store.get_classes(), detector.info.classes),
    )
    if not class_ids:
        raise InputError(
            tr(
                "The model knows none of the project's classes. It knows: {names}.",
                names=", ".join(card.classes),
            )
        )
    if image_ids is None:
        selection = _select_images(project, model_paths, split, progress)
    else:
        selection = ImageSelection(image_ids)
    class_indices = {class_id: class_index for class_index, class_id in class_ids.items()}
    labelled, skipped = load_labelled(project, selection.image_ids, class_indices, progress)
    detected = detect_labelled(
        with_intensity(detector, project.store.get_intensity()), labelled, progress
    )
    skipped += detected.skipped
    matches = list(map(match_detections, detected.detections, detected.labelled.samples))
    scores = compute_scores(matches)
    if scores is None and skipped:
        raise InputError("\n".join([format_skipped_heading(skipped), *map(str, skipped)]))
    if scores is None:
        empty_message = tr(
            "The {split} split has no labelled boxes to score the model on.", split=split
        )
        reasons = [*selection.notes, empty_message if split else get_no_score_advice(project)]
        raise NothingToScoreError(" ".join(reasons), selection.split_problem)
    return Evaluation(
        card=card,
        info=detector.info,
        labelled=detected.labelled,
        detections=detected.detections,
        matches=matches,
        scores=scores,
        class_ids=class_ids,
        unmatched=[
            label_class.name
            for label_class in project.store.get_classes()
            if label_class.id not in class_indices
        ],
        skipped=skipped,
        selection=selection,
    )


def _select_images(
    project: Project, model_paths: Sequence[Path], split: Split | None, progress: Progress
) -> ImageSelection:
    """Select the independent images, or those with accepted boxes if there are no others."""
    images = select_scoring_images(project, model_paths, split, progress)
    problem = None if split is Split.TRAIN else check_splits(project, progress)
    if not images.accepted:
        return ImageSelection(images.independent, images.notes, problem)
    if images.independent:
        note = tr_n(
            "{count:,} image is not scored, since a model suggested its boxes.",
            "{count:,} images are not scored, since a model suggested their boxes.",
            len(images.accepted),
        )
        return ImageSelection(images.independent, [*images.notes, note], problem)
    note = tr("These figures are too good: they rest on boxes that a model suggested.")
    return ImageSelection(images.accepted, [note, *images.notes], problem, uses_accepted_boxes=True)


def count_images_to_label(validation_count: int) -> int:
    """Return how many more images must be labelled for val to gain `validation_count`."""
    return math.ceil(round(validation_count / VALIDATION_FRACTION, 6))


def get_no_score_advice(project: Project) -> str:
    """Return how many more images to label, as advice for a project with none to score on."""
    missing_count = MIN_IMAGES_FOR_VALIDATION - len(get_labelled_ids(project))
    if missing_count > 0:
        return tr_n(
            "There are too few images for a score. Label {count:,} more, and train again.",
            "There are too few images for a score. Label {count:,} more, and train again.",
            missing_count,
        )
    return tr(
        "A score takes images that you labelled yourself, and that the model has not trained on. "
        "Label about {count:,} more: some of them will come without suggestions.",
        count=count_images_to_label(MIN_IMAGES),
    )


def load_labelled(
    project: Project, image_ids: Sequence[int], class_indices: Mapping[int, int], progress: Progress
) -> tuple[LabelledSamples, list[Problem]]:
    """Return the samples of `image_ids` whose files exist, and a problem for each other one."""
    labelled = load_samples(project, image_ids, class_indices, progress)
    missing_images = project.store.iter_images(sorted(set(image_ids) - set(labelled.image_ids)))
    return labelled, [Problem(image.path, tr("The file is missing.")) for image in missing_images]


def detect_labelled(
    detector: Detector, labelled: LabelledSamples, progress: Progress
) -> LabelledDetections:
    """Run `detector` for scoring, skipping images that are unreadable or changed in size."""
    sizes = {sample.path: sample.size_wh for sample in labelled.samples}
    skipped: list[Problem] = []
    results = predict_images(
        configure_for_scoring(detector),
        list(sizes),
        skipped.append,
        progress,
        labelled_sizes=sizes,
        stage=tr_noop("Scoring"),
    )
    detections_by_path = {result.source: result.detections for result in results}
    readable_indices = [
        index for index, sample in enumerate(labelled.samples) if sample.path in detections_by_path
    ]
    readable = replace(
        labelled,
        samples=[labelled.samples[index] for index in readable_indices],
        image_ids=[labelled.image_ids[index] for index in readable_indices],
    )
    return LabelledDetections(
        readable, [detections_by_path[sample.path] for sample in readable.samples], skipped
    )


def format_skipped_heading(skipped: Sequence[Problem]) -> str:
    return tr_n(
        "{count:,} image cannot be read, and is left out.",
        "{count:,} images cannot be read, and are left out.",
        len(skipped),
    )
