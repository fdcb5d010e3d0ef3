"""The division of a semi-supervised run into rounds, and the size of its unlabelled pool."""

from yolocore.training.settings import Effort, Plan, TrainOptions

_MAX_POOL_SIZES: dict[Effort, int] = {"quick": 150, "balanced": 450, "best": 1000}
_MIN_POOL_FRACTION = 0.25  # of the labelled images; fewer add time and no accuracy
_MIN_POOL_SIZE = 4
_POOL_IMAGES_PER_MINUTE = 6  # of a timed run on a CPU, which leaves most of it for training
_FIRST_ROUND_FRACTIONS = (0.15, 0.35)
_SECOND_ROUND_FRACTION = 0.35  # of the rest
# The time to pseudo-label an image, in training images. Later rounds reuse the embeddings.
_FIRST_LABELLING_COST, _LATER_LABELLING_COST = 45, 12


def choose_pool_size(
    labelled_count: int, unlabelled_count: int, options: TrainOptions, on_gpu: bool
) -> int:
    """Return the number of unlabelled images to learn from, or 0 for a supervised run."""
    size = min(unlabelled_count, _MAX_POOL_SIZES["best" if on_gpu else options.effort])
    if options.minutes:
        size = min(size, int(options.minutes * _POOL_IMAGES_PER_MINUTE * (20 if on_gpu else 1)))
    is_worthwhile = size >= max(_MIN_POOL_SIZE, _MIN_POOL_FRACTION * labelled_count)
    return size if is_worthwhile and options.semi_supervised and options.preset == "default" else 0


def choose_round_ends(supervised_images: int, total_images: int | None) -> tuple[float, ...]:
    """Return the progress at the end of each round. The first should take `supervised_images`."""
    low, high = _FIRST_ROUND_FRACTIONS
    first = min(max(supervised_images / total_images, low), high) if total_images else high
    return round(first, 3), round(first + (1 - first) * _SECOND_ROUND_FRACTION, 3), 1.0


def estimate_labelling_cost(plan: Plan, round_index: int = 0) -> int:
    """Return the time of the pseudo-labelling after round `round_index`, in training images."""
    costs = [_FIRST_LABELLING_COST, *[_LATER_LABELLING_COST] * len(plan.round_ends)]
    return plan.pool_size * sum(costs[round_index : len(plan.round_ends) - 1])
