"""Reading a person's boxes for the images of a batch."""

import functools
import itertools
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from app.domain.labels import ImageReview, ImageState, ProjectImage
from app.domain.results import Correction, FileStat, ManualLabels, Provenance, tag_provenance
from app.services.corrections.correction_index import CorrectionIndex
from app.services.datasets.image_files import was_replaced
from app.services.labelling.suggestions import match_class_ids, to_xyxy
from app.services.project.projects import Project
from app.services.system.paths import canonicalize_path
from app.storage.label_queries import read_box_rows, read_reviews
from yolocore.boxes import Detections, Floats


class ManualLabelReader:
    """Joins the project's labels and the stored corrections, by a predictor's `class_names`.

    For each class of an image, the project has precedence. A file whose content is no longer the
    one that was labelled is not the project's image.
    """

    def __init__(self, project: Project | None, class_names: Sequence[str]) -> None:
        self.project, self.class_names = project, class_names
        self.corrections = CorrectionIndex()
        self.class_ids: dict[int, int] = {}  # the project's, by class index
        self._image_ids: dict[tuple[str, str], int] = {}
        self._resolve_directory = functools.cache(
            lambda directory: canonicalize_path(Path(directory))
        )
        self._is_replaced = functools.cache(_is_replaced)
        self.refresh()

    def refresh(self) -> None:
        """Read the project's classes and its list of images again."""
        if self.project:
            store = self.project.store
            self.class_ids = match_class_ids(store.get_classes(), self.class_names)
            image_ids = store.get_file_ids(include_removed=False)
            self._image_ids = {self._get_key(path): id_ for path, id_ in image_ids.items()}

    def find_image(self, path: Path, stat: FileStat) -> ProjectImage | None:
        if not (self.project and (image_id := self._image_ids.get(self._get_key(path)))):
            return None
        image = self.project.store.get_image(image_id)
        return None if self._is_replaced(path, stat, image.fingerprint) else image

    def read(self, files: Mapping[int, tuple[Path, FileStat]]) -> dict[int, ManualLabels]:
        """Return the labels of those `files` that have any, under the same keys."""
        labels = dict(self._read_project_labels(files)) if self._image_ids else {}
        for index, file in files.items():
            if (correction := self.corrections.find(*file)).classes:
                labels[index] = _merge(labels.get(index), self._convert(correction))
        return labels

    def _read_project_labels(
        self, files: Mapping[int, tuple[Path, FileStat]]
    ) -> Iterator[tuple[int, ManualLabels]]:
        assert self.project
        store = self.project.store
        image_ids = {
            index: image_id
            for index, (path, _) in files.items()
            if (image_id := self._image_ids.get(self._get_key(path)))
        }
        ids = list(image_ids.values())
        reviews, rows = read_reviews(store.database, ids), read_box_rows(store.database, ids)
        rows, detections = self._convert_rows(rows)
        bounds = zip(*(np.searchsorted(rows[:, 0], ids, s) for s in ("left", "right")), strict=True)
        all_classes = frozenset(self.class_ids)
        for index, image, span in zip(
            image_ids, store.iter_images(ids), itertools.starmap(slice, bounds), strict=True
        ):
            review, image_detections = reviews.get(image.id, ImageReview()), detections[span]
            classes = checked = all_classes
            if image.state is not ImageState.LABELLED:
                classes, checked = map(self._get_indices, (review.classes, review.checked))
                image_detections = image_detections.select_classes(classes)
            if classes and not self._is_replaced(*files[index], image.fingerprint):
                has_crowd = bool(rows[span, 3].any())
                yield (
                    index,
                    ManualLabels(
                        image_detections,
                        classes,
                        checked,
                        review.in_sample,
                        Provenance.LABEL,
                        has_crowd,
                    ),
                )

    def _convert_rows(self, rows: Floats) -> tuple[Floats, Detections]:
        """Return the `rows` of the predictor's classes, and the same as `Detections`."""
        class_indices = np.full(len(rows), -1)
        for class_index, class_id in self.class_ids.items():
            class_indices[rows[:, 2] == class_id] = class_index
        rows, class_indices = rows[class_indices >= 0], class_indices[class_indices >= 0]
        detections = Detections(rows[:, 4:], np.ones(len(rows)), class_indices)
        return rows, tag_provenance(detections, Provenance.LABEL, rows[:, 1].astype(np.int64))

    def _convert(self, correction: Correction) -> ManualLabels:
        indices = {name: i for i, name in enumerate(self.class_names) if name in correction.classes}
        boxes = [box for box in correction.boxes if box.name in indices]
        classes = np.array([indices[box.name] for box in boxes], np.int64)
        detections = Detections(to_xyxy(boxes), np.ones(len(boxes)), classes)
        is_drawn = np.array([box.drawn for box in boxes], bool)
        return ManualLabels(
            tag_provenance(detections, Provenance.CORRECTION, is_drawn=is_drawn),
            frozenset(indices.values()),
            frozenset(indices[name] for name in correction.checked & indices.keys()),
            correction.in_sample,
            Provenance.CORRECTION,
        )

    def _get_indices(self, class_ids: frozenset[int]) -> frozenset[int]:
        return frozenset(index for index, id_ in self.class_ids.items() if id_ in class_ids)

    def _get_key(self, path: Path) -> tuple[str, str]:
        directory, name = os.path.split(path)
        return self._resolve_directory(directory), os.path.normcase(name)


def _is_replaced(path: Path, stat: FileStat, fingerprint: str) -> bool:
    """Compare `path` with `fingerprint`. `stat` serves only as part of the cache key."""
    try:
        return was_replaced(path, fingerprint)
    except OSError:
        return False  # it was counted earlier, and has been taken away since


def _merge(labels: ManualLabels | None, correction: ManualLabels) -> ManualLabels:
    """Return `labels`, extended by the other classes of `correction`."""
    if labels is None:
        return correction
    other_classes = correction.classes - labels.classes
    return ManualLabels(
        Detections.concatenate(
            [labels.detections, correction.detections.select_classes(other_classes)]
        ),
        labels.classes | other_classes,
        labels.checked | (correction.checked & other_classes),
        labels.in_sample or correction.in_sample,
        labels.provenance,
        labels.has_crowd,
    )
