"""Selection of validation images that are independent of the model.

A score counts on images that the user labelled without suggestions, and that neither the model nor
its ancestors trained on.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from app.domain.labels import ImageState, Origin, ProjectImage, Split
from app.domain.progress import SILENT, Progress
from app.services.datasets.holdout import VALIDATION_FRACTION
from app.services.datasets.image_set import ImageSet
from app.services.datasets.lineage import read_seen_keys
from app.services.datasets.splitting import plan_run_split, plan_splits
from app.services.project.projects import Project
from yolocore.language import tr_n, tr_noop

WITHHELD_REASON = tr_noop(
    "Draw this image yourself: the model is scored on boxes that it did not suggest."
)
_WITHHOLD_PERIOD = 5  # images
_WITHHELD_FRAME_COUNT = 3  # in a row, since each val segment of a clip costs two gaps
_TARGET_VALIDATION_COUNT = 50  # images; more do not justify manual labelling


@dataclass(frozen=True)
class ScoringSelection:
    """The ids of the images to score on."""

    independent: list[int]  # the main score uses these
    accepted: list[int]  # their boxes were a model's suggestions, which inflates its score
    notes: list[str]


def select_scoring_images(
    project: Project,
    model_paths: Sequence[Path],
    split: Split | None = None,
    progress: Progress = SILENT,
) -> ScoringSelection:
    """Return the images of `split` that none of `model_paths` trained on, or all of train.

    If `split` is None, return the images that would validate a run.
    """
    images = ImageSet.from_labelled(project, progress)
    seen_keys = frozenset[str]().union(
        *(read_seen_keys(project, model_path) for model_path in model_paths)
    )
    splits = plan_splits(images)
    is_selected = splits == (split or Split.VAL)
    is_seen = is_selected & images.get_leakage_mask(
        () if split is Split.TRAIN else seen_keys, splits
    )
    is_accepted = images.has_origin(Origin.ACCEPTED)
    independent_ids = images.ids[is_selected & ~is_seen & ~is_accepted].tolist()
    is_val_only = Split.VAL in splits and Split.TRAIN not in splits  # then all are scored
    if (split is None and not is_val_only) or (split is Split.VAL and not is_selected.any()):
        independent_ids = plan_run_split(project, progress, seen_keys).validation
    note = tr_n(
        "{count:,} image is not scored, since the model trained on it or on a related one.",
        "{count:,} images are not scored, since the model trained on them or on related ones.",
        int(is_seen.sum()),
    )
    return ScoringSelection(
        independent_ids,
        images.ids[is_selected & ~is_seen & is_accepted].tolist(),
        [note] * bool(is_seen.any()),
    )


def should_withhold_suggestions(project: Project, image: ProjectImage) -> bool:
    """Return whether to show `image` without suggestions, as val lacks independent images."""
    phase = image.id // (_WITHHELD_FRAME_COUNT if image.clip else 1) % _WITHHOLD_PERIOD
    is_candidate = image.split is not Split.TRAIN if image.split else phase == 0
    if not is_candidate or image.state not in (ImageState.UNLABELLED, ImageState.UNFINISHED):
        return False
    store = project.store
    if store.get_suggestions(image.id):  # they were shown already
        return False
    labelled_count = store.count_labelled(
        None, round(_TARGET_VALIDATION_COUNT / VALIDATION_FRACTION)
    )
    held_out_count, unassigned_count = (
        store.count_labelled(splits, 2 * _TARGET_VALIDATION_COUNT, without=Origin.ACCEPTED)
        for splits in ([Split.VAL, Split.TEST], [None])
    )
    # Of the images with no split yet, most are needed for training.
    return held_out_count + unassigned_count / 3 < VALIDATION_FRACTION * labelled_count
