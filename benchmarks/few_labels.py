"""Semi-supervised training from a random draw of labelled images, scored after every round.

The other training images are the unlabelled pool. The scored images choose nothing.
"""

import shutil
import time
from dataclasses import replace

import numpy as np

from benchmarks.common import WEIGHTS, load_foundation, make_parser, print_metrics, reset_work_path
from benchmarks.counting import load_splits
from yolocore.boxes import Detections
from yolocore.evaluation.evaluate import configure_for_scoring, detect_samples
from yolocore.evaluation.matching import match_detections
from yolocore.evaluation.scores import compute_scores
from yolocore.inference.detector import Detector
from yolocore.training.events import Notice, RunStarted
from yolocore.training.settings import TrainOptions
from yolocore.training.trainer import train
from yolocore.weights.model_file import load_model

CASES = ("aquarium-45", "aquarium-20", "cards-20", "uav-20")


def score_model(path, card, samples):
    detector = configure_for_scoring(replace(Detector.load(path), card=card))
    matches = [match_detections(d, sample) for sample, d in detect_samples(detector, samples)]
    return round(compute_scores(matches).map50_95, 3)


def measure_draw(case, draw, effort, is_supervised):
    dataset, count = case.split("-")
    samples, held_out, names = load_splits(dataset)
    samples = sorted(samples, key=lambda sample: sample.path)
    shuffled = [samples[index] for index in np.random.default_rng(draw).permutation(len(samples))]
    directory, rounds = reset_work_path(f"few-labels-{case}-{draw}-{effort}-{is_supervised}"), []

    def on_event(event):
        if isinstance(event, Notice):
            print(event.message)
        elif isinstance(event, RunStarted) and event.previous_steps:
            rounds.append(directory / f"round-{len(rounds)}.safetensors")
            shutil.copy(directory / "model.safetensors", rounds[-1])

    start_time = time.process_time()
    finished = train(
        shuffled[: int(count)],
        [],
        names,
        directory,
        TrainOptions(WEIGHTS, effort=effort),
        on_event=on_event,
        unlabelled=[sample.with_pseudo_labels(Detections()) for sample in shuffled[int(count) :]],
        foundation=None if is_supervised else load_foundation(),
    )
    cpu_seconds, card = time.process_time() - start_time, load_model(finished.model).card
    print_metrics(
        f"{case}, draw {draw}, {effort}",
        map50_95_by_round=[score_model(path, card, held_out) for path in (*rounds, finished.model)],
        seconds=finished.seconds,
        cpu_seconds=cpu_seconds,
    )


if __name__ == "__main__":
    parser = make_parser(__doc__, CASES)
    parser.add_argument("--draws", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--effort", default="balanced")
    parser.add_argument("--supervised", action="store_true", help="ignore the unlabelled images")
    options = parser.parse_args()
    for draw in options.draws:
        for case in options.parts:
            measure_draw(case, draw, options.effort, options.supervised)
