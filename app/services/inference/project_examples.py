"""The choice of a project's boxes as the examples from which similar objects are found."""

import itertools
from collections.abc import Collection

from app.domain.labels import Box, Suggestion, Verdict
from app.services.inference.predictors import SimilarChoice
from app.services.labelling.suggestions import to_xyxy
from app.services.project.projects import Project
from yolocore.boxes import compute_iou
from yolocore.few_shot.examples import Example

_EXAMPLE_IMAGE_COUNT, _MAX_EXAMPLE_IMAGE_COUNT = 6, 24  # more than the first only for more classes


def create_similar_choice(
    project: Project, current_id: int | None = None, excluded_ids: Collection[int] = ()
) -> SimilarChoice:
    """Take examples from the image `current_id`, and from the newest boxes of every class.

    An image that was checked in a count gives none, or its sample would measure no error.
    """
    store, classes = project.store, project.store.get_classes()
    limit = _EXAMPLE_IMAGE_COUNT + len(excluded_ids)
    by_class = [
        [id_ for id_ in store.get_recent_image_ids(item.id, limit) if id_ not in excluded_ids]
        for item in classes
    ]
    newest = {ids[0] for ids in by_class if ids}
    interleaved = dict.fromkeys(filter(None, itertools.chain(*itertools.zip_longest(*by_class))))
    count = min(max(_EXAMPLE_IMAGE_COUNT, len(newest)), _MAX_EXAMPLE_IMAGE_COUNT)
    image_ids = sorted({*list(interleaved)[:count], *filter(None, [current_id])})
    class_indices, examples = {item.id: index for index, item in enumerate(classes)}, []
    for image, boxes in store.iter_labels(image_ids):
        rejected = [s for s in store.get_suggestions(image.id) if s.verdict is Verdict.REJECTED]
        # A suggestion on a labelled object was rejected for its fit, and is no counterexample.
        is_background = compute_iou(to_xyxy(rejected), to_xyxy(boxes)).max(1, initial=0) < 0.3
        items: list[Box | Suggestion] = [box for box in boxes if not box.crowd]
        items += itertools.compress(rejected, is_background)
        if image.path.is_file():
            examples += [
                Example(
                    image.path,
                    (image.width, image.height),
                    item.xyxy,
                    class_indices[item.class_id],
                    isinstance(item, Suggestion),
                )
                for item in items
                if item.class_id in class_indices
            ]
    if all(example.is_rejected for example in examples):
        examples = []
    names = tuple(item.name for item in classes)
    return SimilarChoice(names, tuple(examples), store.get_intensity())
