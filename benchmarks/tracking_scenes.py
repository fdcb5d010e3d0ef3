"""Line counts on drawn conveyors, traffic and crowds, over speed, spacing and frame rate.

A count's error is the sum of both directions' absolute errors, as a fraction of the true count.
"""

import itertools

import numpy as np

from benchmarks.common import make_parser, print_metrics
from tests.support import scenes

SCENES = {
    "conveyor": scenes.make_conveyor,
    "traffic": scenes.make_traffic,
    "crowd": scenes.make_crowd,
}
MAX_ERROR = 0.02


def run_grid(name, options):
    rows = []
    for spacing, step, rate in itertools.product(options.spacings, options.steps, options.rates):
        rng = np.random.default_rng([options.seed, len(rows)])
        scene = SCENES[name](spacing, step, rng)
        expected = np.array(scene.count_crossings(scenes.LINE_X))
        clip, live = scenes.count_scene(scene, rate, rng)
        rows.append([expected.sum(), abs(clip - expected).sum(), abs(live - expected).sum()])
        if options.verbose or rows[-1][1] > MAX_ERROR * expected.sum():
            title = f"{name}, spacing {spacing}, step {step}, rate {rate}"
            print_metrics(title, expected=expected, clip=clip, live=live)
    totals, *errors = np.array(rows).T
    for mode, error in zip(("whole clip", "live"), errors, strict=True):
        print_metrics(
            f"{name}, {mode}",
            crossings=totals.sum(),
            error=error.sum() / totals.sum(),
            worst=(error / totals).max(),
            within_2_percent=f"{(error <= MAX_ERROR * totals).sum()} of {len(rows)}",
        )


if __name__ == "__main__":
    parser = make_parser(__doc__, list(SCENES))
    add = parser.add_argument
    add("--spacings", type=float, nargs="+", default=[1.5, 3, 6], help="in object sizes")
    add("--steps", type=float, nargs="+", default=[0.1, 0.3, 0.45], help="of the spacing per frame")
    add("--rates", type=float, nargs="+", default=[1, 5, 30], help="frames per second")
    add("--seed", type=int, default=0)
    add("--verbose", action="store_true", help="also print the scenes that are within 2%%")
    options = parser.parse_args()
    for part in options.parts:
        run_grid(part, options)
