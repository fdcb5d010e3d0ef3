"""Datasets on which a stock run fails, trained with the defaults and scored on unseen images."""

from app.services.project.projects import open_project
from benchmarks.common import WEIGHTS, make_parser, print_metrics, reset_work_path, run_boxwright
from tests.support.projects import fill_project
from tests.support.synthetic_images import (
    bind_color,
    draw_dataset,
    draw_disc,
    draw_square,
    make_arrow_painter,
)
from yolocore.evaluation.evaluate import evaluate
from yolocore.inference.detector import Detector

DEFAULT_DRAWING = {"size": (640, 480), "sides": (50, 110), "objects": (2, 5)}
CASES = {  # training image count, painters, options of `draw_dataset`
    "ten-images": (10, [draw_disc, draw_square], DEFAULT_DRAWING),
    "mirrored": (24, [make_arrow_painter("left"), make_arrow_painter("right")], DEFAULT_DRAWING),
    "shades": (
        24,
        [bind_color(draw_disc, (60, 150, 60)), bind_color(draw_disc, (75, 188, 75))],
        DEFAULT_DRAWING,
    ),
    "thin": (24, [draw_square], DEFAULT_DRAWING | {"extent": (500, 8)}),
    "tiny": (
        16,
        [draw_disc, draw_square],
        {"size": (4000, 3000), "sides": (17, 17), "objects": (3, 5)},
    ),
    "dense": (16, [draw_disc], {"size": (1024, 1024), "sides": (16, 22), "objects": (700, 700)}),
    "rare": (
        24,
        [draw_disc, draw_square],
        DEFAULT_DRAWING | {"sides": (35, 70), "objects": (8, 12), "weights": (40, 1)},
    ),
    "one-class": (24, [draw_disc], DEFAULT_DRAWING),
}

if __name__ == "__main__":
    for name in make_parser(__doc__, CASES).parse_args().parts:
        (image_count, painters, drawing_options), project_directory = (
            CASES[name],
            reset_work_path(name),
        )
        with open_project(project_directory, create=True) as project:
            fill_project(
                project,
                draw_dataset(project_directory / "seen", image_count, painters, **drawing_options),
                ["a", "b"][: len(painters)],
            )
        seconds, lines = run_boxwright("train", project_directory, "--weights", WEIGHTS)
        detector = Detector.load(lines[-1]["model"])
        unseen = draw_dataset(
            project_directory / "unseen",
            {"tiny": 8, "dense": 5, "rare": 100}.get(name, 40),
            painters,
            **drawing_options,
            seed=1,
        )
        f1 = evaluate(detector, unseen).interpolate_f1(detector.card.confidence)
        print_metrics(
            name,
            f1=f1,
            seconds=seconds,
            image_size=detector.image_size,
            tile_size=detector.tile_size,
            confidence=detector.card.confidence,
        )
