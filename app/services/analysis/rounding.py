"""Round steps for axes and histograms."""

import math


def round_step_up(min_step: float) -> float:
    """Return the smallest of 1, 2 or 5 times a power of ten that is at least `min_step`."""
    power = 10.0 ** math.floor(math.log10(min_step))
    return next(power * factor for factor in (1, 2, 5, 10, 20) if power * factor >= min_step)
