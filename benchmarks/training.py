"""Accuracy against time, and throughput, compared with stock YOLOv5."""

import json
from pathlib import Path

import numpy as np

from app.services.datasets.samples import get_class_indices, load_samples
from app.services.datasets.splitting import plan_run_split
from app.services.project.projects import open_project
from benchmarks.common import (
    WEIGHTS,
    WORK_DIRECTORY,
    get_project_directory,
    make_parser,
    measure_peer_throughput,
    print_metrics,
    reset_work_path,
    run_boxwright,
    run_peer,
)
from tests.support.coco_reference import average_over_classes, compute_reference_map
from yolocore.boxes import Detections
from yolocore.evaluation.evaluate import evaluate
from yolocore.inference.detector import Detector
from yolocore.training.settings import TrainOptions
from yolocore.training.trainer import train

DATASETS = ("bccd", "cards", "chess", "aquarium", "uav")
ACCURACY_PARTS = ("tenth", "tenth-own-size", "default", "tenth-float32", "default-float32")
PARTS = (*ACCURACY_PARTS, "no-options", "best", "few", "throughput", "640", "classic")
FEW_IMAGES, TRIAL_COUNT = 20, 3


def get_image_size(dataset):
    """Return the size at which both tools are compared. Neither detects uav's people at 320 px."""
    return 640 if dataset == "uav" else 320


def load_split(dataset, split="validation"):
    with open_project(get_project_directory(dataset), edit=False) as project:
        class_names = [label_class.name for label_class in project.store.get_classes()]
        return load_samples(
            project, getattr(plan_run_split(project), split), get_class_indices(project)
        ).samples, class_names


def export_yolo(dataset):
    """Return the data.yaml of the YOLO export of `dataset`, and its validation image directory."""
    directory = WORK_DIRECTORY / "yolo" / dataset
    if not directory.exists():
        directory.parent.mkdir(exist_ok=True)
        run_boxwright("export", get_project_directory(dataset), directory, "--format", "yolo")
    splits = (directory / "images" / name for name in ("valid", "val", "test"))
    return directory / "data.yaml", next(images for images in splits if images.exists())


def score_with_pycocotools(dataset, rows_by_stem):
    """Return mAP50 and mAP50-95 from `rows_by_stem`, whose rows are xyxy, score and class index."""
    samples, class_names = load_split(dataset)
    tables = (np.reshape(rows_by_stem[sample.path.stem], (-1, 6)) for sample in samples)
    detections = [
        Detections(table[:, :4], table[:, 4], table[:, 5].astype(int)) for table in tables
    ]
    return average_over_classes(
        compute_reference_map(samples, detections, len(class_names), max_detections=100)
    )


def train_peer(python, dataset):
    """Return the peer's duration and score, cached because a run takes ten minutes to hours."""
    cache_path = WORK_DIRECTORY / f"peer-{dataset}.json"
    if not cache_path.exists():
        (config, images), image_size = export_yolo(dataset), get_image_size(dataset)
        seconds, _ = run_peer(
            python, "train.py", config, WEIGHTS, reset_work_path("peer-run"), image_size, 100
        )
        _, lines = run_peer(
            python,
            "detect.py",
            WORK_DIRECTORY / "peer-run/run/weights/best.pt",
            images,
            image_size,
            0.001,
            0.6,
            "cpu",
        )
        scores = score_with_pycocotools(
            dataset, {line["name"].rpartition(".")[0]: line["rows"] for line in lines}
        )
        cache_path.write_text(json.dumps({"seconds": seconds, "map50_95": scores[1]}))
    return json.loads(cache_path.read_text())


def sum_validation_seconds(lines):
    step_end_seconds = {
        line["step"]: line["seconds"] for line in lines if line.get("event") == "step"
    }
    return sum(
        line["seconds"] - step_end_seconds.get(line["step"], line["seconds"])
        for line in lines
        if line.get("event") == "validation"
    )


def score_detect_command(dataset, model, *options):
    """Return the pycocotools scores of the `detect` command on the validation images."""
    images, class_names = export_yolo(dataset)[1], load_split(dataset)[1]
    _, records = run_boxwright("detect", model, images, "--conf", 0.001, "--iou", 0.6, *options)
    rows = {
        Path(record["source"]).stem: [
            [*box["xyxy"], box["score"], class_names.index(box["class"])] for box in record["boxes"]
        ]
        for record in records
        if "boxes" in record
    }
    return list(map(float, score_with_pycocotools(dataset, rows)))


def train_boxwright(dataset, *options):
    """Return a run's duration and scores. Only `with_its_passes` uses TTA."""
    seconds, lines = run_boxwright(
        "train", get_project_directory(dataset), "--device", "cpu", *options
    )
    map50, map50_95 = score_detect_command(dataset, lines[-1]["model"], "--fast")
    return {
        "seconds": seconds,
        "validating": sum_validation_seconds(lines) / seconds,
        "map50": map50,
        "map50_95": map50_95,
        "with_its_passes": score_detect_command(dataset, lines[-1]["model"])[1],
    }


def compare_accuracy(python, part, dataset, peer_figures):
    peer_metrics = (
        dict(zip(("seconds", "map50_95"), peer_figures, strict=True))
        if peer_figures
        else train_peer(python, dataset)
    )
    options = ["--weights", WEIGHTS]
    options += ["--image-size", get_image_size(dataset)] * (not part.endswith("own-size"))
    options += ["--minutes", peer_metrics["seconds"] / 600] * part.startswith("tenth")
    metrics = train_boxwright(dataset, *options, *["--float32"] * part.endswith("float32"))
    print_metrics(
        f"{part} {dataset}",
        **metrics,
        sooner=peer_metrics["seconds"] / metrics["seconds"],
        above_peer=metrics["map50_95"] - peer_metrics["map50_95"],
    )


def measure_few_shot(dataset):
    """Score quick runs on a few training images, as in retraining while the user labels."""
    (samples, class_names), validation = load_split(dataset, "train"), load_split(dataset)[0]
    options, scores = TrainOptions(WEIGHTS, effort="quick", device="cpu"), []
    for seed in range(TRIAL_COUNT):
        indices = np.random.default_rng(seed).permutation(len(samples))[:FEW_IMAGES]
        finished = train(
            [samples[i] for i in indices], [], class_names, reset_work_path("few"), options
        )
        detector = Detector.load(finished.model)
        scores.append(
            [evaluate(variant, validation).map50_95 for variant in (detector, detector.one_pass())]
        )
    for name, trial_scores in zip(("", " in one pass"), np.transpose(scores), strict=True):
        print_metrics(
            f"few {dataset}{name}", map50_95=float(trial_scores.mean()), draws=trial_scores.round(3)
        )


def compare_throughput(python):
    """Time the stock recipe on BCCD in both tools, excluding the first epoch and validation."""
    directory = export_yolo("bccd")[0].parent
    peer_throughput = measure_peer_throughput(
        python, directory, WEIGHTS, 320, 16, range(13, 90), device="cpu"
    )
    for precision in ((), ("--float32",)):
        _, lines = run_boxwright(
            "train",
            get_project_directory("bccd"),
            "--weights",
            WEIGHTS,
            "--image-size",
            320,
            "--preset",
            "stock",
            "--epochs",
            8,
            "--device",
            "cpu",
            *precision,
        )
        steps = [line for line in lines if "lbox" in line and line["epoch"] >= 1]
        between = lines[lines.index(steps[0]) : lines.index(steps[-1])]
        seconds = steps[-1]["seconds"] - steps[0]["seconds"] - sum_validation_seconds(between)
        boxwright_throughput = 205 * (steps[-1]["epoch"] - steps[0]["epoch"]) / seconds
        print_metrics(
            f"throughput in {lines[0]['precision']}",
            ours=boxwright_throughput,
            peer=peer_throughput,
            ratio=boxwright_throughput / peer_throughput,
        )


if __name__ == "__main__":
    parser = make_parser(__doc__, PARTS)
    parser.add_argument("--peer", help="the Python of the peer's environment")
    parser.add_argument(
        "--peer-figures",
        nargs=2,
        type=float,
        metavar=("SECONDS", "MAP50_95"),
        help="an earlier run of the peer on the one dataset, in place of a new one",
    )
    parser.add_argument("--datasets", nargs="+", default=DATASETS)
    options = parser.parse_args()
    peer_parts = {"throughput", *(() if options.peer_figures else ACCURACY_PARTS)}
    if not options.peer and peer_parts.intersection(options.parts):
        parser.error("these parts need --peer")
    for part in options.parts:
        if part == "throughput":
            compare_throughput(options.peer)
        elif part == "640":
            print_metrics(
                "640 px bccd",
                **train_boxwright(
                    "bccd", "--weights", WEIGHTS, "--image-size", 640, "--minutes", 1.5
                ),
            )
        elif part == "classic":
            print_metrics(
                "classic bccd",
                **train_boxwright(
                    "bccd", "--network", "classic", "--image-size", 320, "--minutes", 2
                ),
            )
        else:
            for dataset in options.datasets:
                if part in ACCURACY_PARTS:
                    compare_accuracy(options.peer, part, dataset, options.peer_figures)
                elif part == "few":
                    measure_few_shot(dataset)
                else:
                    effort = ["--effort", "best"] * (part == "best")
                    print_metrics(
                        f"{part} {dataset}",
                        **train_boxwright(dataset, "--weights", WEIGHTS, *effort),
                    )
