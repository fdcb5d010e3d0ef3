"""A run's validation score as one plain sentence."""

import bisect

from yolocore.language import tr, tr_noop
from yolocore.training.run_directory import RunResult

_MAP50_BOUNDS = (0.2, 0.5, 0.75, 0.9)
_GRADES = (
    tr_noop("it misses most objects"),
    tr_noop("it finds some objects, and misses or misnames many"),
    tr_noop("it finds most objects, with some mistakes"),
    tr_noop("it finds nearly all objects, with few mistakes"),
    tr_noop("it finds nearly all objects, and is rarely wrong"),
)


def describe_quality(result: RunResult) -> str:
    if result.map50 is None:
        return (
            tr("This model has no score, as no images could be kept back to check it.")
            if result.complete
            else tr("The model has not been checked yet.")
        )
    text = (
        tr_noop(
            "On images that the model has not trained on, {grade}: a score of {score:.2f} of 1."
        )
        if result.complete
        else tr_noop("So far, on images that it has not trained on, {grade}: {score:.2f} of 1.")
    )
    return tr(
        text, grade=tr(_GRADES[bisect.bisect(_MAP50_BOUNDS, result.map50)]), score=result.map50
    )
