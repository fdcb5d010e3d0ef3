"""Which of two runs is better on the same images, and what differed between them."""

from collections.abc import Iterator

import numpy as np

from app.domain.progress import SILENT, Progress
from app.services.project.runs import Run
from app.services.review.summary import Review, resample_map50
from yolocore.language import tr

_CONFIDENCE_LEVEL = 0.9


def compare_reviews(first: Review, second: Review, progress: Progress = SILENT) -> list[str]:
    """Return the verdict, by a paired bootstrap over the images, and the list of differences."""
    better, worse = sorted((first, second), key=lambda review: -review.evaluation.scores.map50)
    high, low = (resample_map50(review.evaluation.matches, progress) for review in (better, worse))
    is_paired = better.evaluation.labelled.image_ids == worse.evaluation.labelled.image_ids
    if is_paired and len(high) and np.mean(high > low) >= _CONFIDENCE_LEVEL:
        verdict = tr(
            "“{better}” is better than “{worse}”.", better=better.run.name, worse=worse.run.name
        )
    else:
        verdict = tr("These images cannot tell which of the two runs is better.")
    differences = [
        tr("{name} {first} against {second}", name=name, first=value, second=other)
        for (name, value), (_, other) in zip(
            _iter_settings(first.run), _iter_settings(second.run), strict=True
        )
        if value != other
    ]
    if not differences:
        return [verdict, tr("They had the same settings and as many labels.")]
    return [verdict, tr("What differed: {differences}.", differences="; ".join(differences))]


def _iter_settings(run: Run) -> Iterator[tuple[str, object]]:
    plan, card, samples = run.plan, run.plan.card, run.directory.load_samples()[0]
    yield tr("labelled images"), len(samples)
    yield tr("boxes"), sum(len(sample.classes) for sample in samples)
    yield tr("unlabelled images"), plan.pool_size
    yield tr("classes"), len(card.classes)
    yield tr("network"), f"{card.network} {card.size}"
    yield tr("starting weights"), plan.started_from or tr("random weights")
    yield tr("image size"), card.image_size
    yield tr("tile size"), card.tile_size or "–"
    yield (
        tr("length"),
        (
            tr("{count:,} images", count=plan.total_images)
            if plan.total_images
            else tr("{count:g} minutes", count=(plan.total_seconds or 0) / 60)
        ),
    )
    yield tr("finished"), tr("yes") if run.result.complete else tr("no")
    yield tr("batch"), plan.batch
    yield tr("seed"), plan.seed
    yield tr("optimizer"), plan.recipe.optimizer
    for name, value in vars(plan.recipe.loss).items():
        yield name, round(value, 2) if isinstance(value, float) else value
