"""A project's labels in the form that `yolocore` trains on and scores against."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from app.domain.labels import ImageState, Split
from app.domain.progress import SILENT, Progress
from app.domain.selection import Selection
from app.services.project.projects import Project
from yolocore.data.sample import Sample
from yolocore.language import tr_n


@dataclass
class LabelledSamples:
    """Labelled images as samples, with their ids in the same order."""

    samples: list[Sample] = field(default_factory=list)
    image_ids: list[int] = field(default_factory=list)
    missing_count: int = 0  # images that were omitted since their files are missing


def get_labelled_ids(project: Project, split: Split | None = None) -> list[int]:
    return project.store.get_image_ids(Selection(state=ImageState.LABELLED, split=split))


def get_class_indices(project: Project) -> dict[int, int]:
    """Return the class index that each class id gets in a new model."""
    return {
        label_class.id: class_index
        for class_index, label_class in enumerate(project.store.get_classes())
    }


def load_samples(
    project: Project,
    image_ids: Sequence[int],
    class_indices: Mapping[int, int],
    progress: Progress = SILENT,
) -> LabelledSamples:
    """Load the samples of `image_ids`, omitting classes that are not in `class_indices`."""
    loaded = LabelledSamples()
    for image, boxes in progress.iterate(
        "Reading labels", project.store.iter_labels(image_ids), len(image_ids)
    ):
        if not image.path.is_file():
            loaded.missing_count += 1
            continue
        known_boxes = [box for box in boxes if box.class_id in class_indices]
        corners, classes = (
            [box.xyxy for box in known_boxes],
            [class_indices[box.class_id] for box in known_boxes],
        )
        crowd = [box.crowd for box in known_boxes]
        loaded.samples.append(
            Sample.of(image.path, corners, classes, crowd, (image.width, image.height))
        )
        loaded.image_ids.append(image.id)
    return loaded


def format_missing_note(count: int) -> str:
    return tr_n(
        "{count:,} labelled image is missing from the disk, and is left out.",
        "{count:,} labelled images are missing from the disk, and are left out.",
        count,
    )
