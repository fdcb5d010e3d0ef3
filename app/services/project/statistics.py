"""Project statistics."""

from collections import Counter
from dataclasses import dataclass

from app.domain.labels import ImageState, LabelClass, Split
from app.services.project.projects import Project

FEW_BOXES = 10  # of a class


@dataclass(frozen=True)
class Statistics:
    """A project's image and box counts, by split."""

    classes: list[LabelClass]
    images: Counter[tuple[ImageState, Split | None]]
    boxes: Counter[tuple[int, Split | None]]  # by class id

    def count_boxes(self, class_id: int) -> int:
        return sum(self.boxes[class_id, split] for split in (*Split, None))

    def count_in_split(self, split: Split | None) -> int:
        return sum(self.images[state, split] for state in ImageState)

    def count_in_state(self, state: ImageState) -> int:
        return sum(self.images[state, split] for split in (*Split, None))


def read_statistics(project: Project) -> Statistics:
    store = project.store
    return Statistics(store.get_classes(), store.count_images(), store.count_boxes())
