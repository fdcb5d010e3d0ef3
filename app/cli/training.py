"""The `train`, `evaluate` and `audit` commands."""

import contextlib
import functools
import os
from argparse import Namespace
from pathlib import Path
from typing import Any

from app.cli.console import Console
from app.cli.datasets import print_problems
from app.domain.labels import ImageState, Split
from app.domain.selection import Selection
from app.services.assist.promotion import PromotionOutcome, promote_if_no_worse
from app.services.datasets.leaks import check_splits
from app.services.datasets.splitting import reassign_splits
from app.services.exchange.yolo_sync import resolve_project
from app.services.inference.predictors import open_detector
from app.services.project.projects import Project, open_project
from app.services.project.runs import INFLATED_WARNING, list_runs, read_run
from app.services.review.evaluation import evaluate_model
from app.services.system.diagnostics import explain_unused_gpu
from app.services.system.foundation import describe_download, download_foundation, has_foundation
from app.services.system.paths import to_absolute_path
from app.services.system.weights import download_weights, find_local_weights
from app.services.training.preflight import CLASSIC_NOTE, get_default_size
from app.services.training.train import resume_run, train_project
from yolocore.errors import InputError, Stopped
from yolocore.model.spec import SizeName
from yolocore.training.events import (
    Notice,
    PseudoLabelling,
    RunStarted,
    Step,
    TrainingEvent,
    Validation,
)
from yolocore.training.settings import TrainOptions
from yolocore.weights.published import LICENCE


def run_train(options: Namespace, console: Console) -> None:
    if os.environ.get("RANK", "0") != "0" and "WORLD_SIZE" in os.environ:  # under torchrun
        from yolocore.training.trainer import run_worker_rank

        run_worker_rank()
        return
    on_event = functools.partial(_show_event, console)
    source = resolve_project(options.project, console.progress)
    print_problems(console, source.problems, source.notes)
    with open_project(source.directory, edit=False) as project:
        if options.resume:
            run = next((run for run in list_runs(project) if run.can_resume), None)
            if run is None:
                raise InputError(f"{project.directory} has no unfinished run to resume.")
            device = None if options.device == "auto" else options.device
            finished = resume_run(run, on_event, console.progress, device)
        else:
            if options.split_anew:
                project.create_backup("before a bulk change")
                project.store.apply_edit(reassign_splits(project, console.progress))
            if unfinished_ids := project.store.get_image_ids(
                Selection(state=ImageState.UNFINISHED)
            ):
                console.print_message(
                    f"{len(unfinished_ids):,} unfinished images are left out. "
                    "The Train page can take them."
                )
            finished = train_project(
                project,
                _build_train_options(options, console),
                on_event,
                console.progress,
                console.start_time,
            )
        if finished.model:
            run = read_run(finished.model.parent)
            has_leakage = _report_split_problem(project, console)
            promotion = promote_if_no_worse(project, run, console.progress, options.device)
    console.close()
    if finished.model and run:
        is_foreign = run.plan.card.foreign
        console.print_message(promotion.message)
        console.print_message(INFLATED_WARNING if is_foreign else "")
        record = {
            "model": str(finished.model),
            "map50": finished.map50,
            "map50_95": finished.map50_95,
            "one_pass_map50_95": finished.one_pass_map50_95,
        }
        record |= {
            "seconds": round(finished.seconds, 1),
            "stopped": finished.stopped,
            "in_use": promotion.outcome is PromotionOutcome.PROMOTED,
            "possibly_inflated": is_foreign or has_leakage,
        }
        scores = (
            "not validated"
            if finished.map50 is None
            else f"mAP50 {finished.map50:.3f}, mAP50-95 {finished.map50_95:.3f}"
        )
        if finished.one_pass_map50_95 is not None:
            scores += f" in several passes ({finished.one_pass_map50_95:.3f} in one)"
        console.print_result(record, f"{finished.model}\n{scores}, {finished.seconds:.0f} s")
    if finished.stopped:
        raise Stopped(
            "Stopped. Go on with --resume." if finished.model else "Stopped before the first step."
        )


def run_evaluate(options: Namespace, console: Console) -> None:
    with open_project(options.project, edit=False) as project:
        detector = open_detector(options.model, options.device, options.image_size)
        detector = detector.one_pass() if options.fast else detector
        result = evaluate_model(
            project,
            detector,
            options.split and Split(options.split),
            console.progress,
            model_paths=[to_absolute_path(options.model)],
        )
    scores, names = result.scores, detector.card.classes
    console.print_message("\n".join(result.notes))
    classes: list[dict[str, Any]] = [
        {
            "name": names[class_score.index],
            "boxes": class_score.label_count,
            "map50": class_score.map50,
            "map50_95": class_score.map50_95,
        }
        for class_score in scores.classes
    ]
    record: dict[str, Any] = {
        "map50": scores.map50,
        "map50_95": scores.map50_95,
        "classes": classes,
        "images": len(result.matches),
    }
    record |= {"unmatched_classes": result.unmatched, "possibly_inflated": result.possibly_inflated}
    record["passes"] = pass_count = len(detector.card.passes)
    if pass_count > 1:
        console.print_message(
            f"These scores are of {pass_count} passes over each image. --fast scores one."
        )
    overall = {
        "name": "all",
        "boxes": sum(class_score.label_count for class_score in scores.classes),
    } | record
    rows = [
        "{boxes:>7,} {map50:>6.3f} {map50_95:>9.3f}  {name}".format(**row)
        for row in (*classes, overall)
    ]
    console.print_result(record, "\n".join(["  boxes  mAP50  mAP50-95  class", *rows]))


def run_audit(options: Namespace, console: Console) -> None:
    from app.services.review.audit import audit_project

    with open_project(options.project, edit=False) as project:
        size = "n" if options.weights else get_default_size(options.device)
        train_options = TrainOptions(
            _resolve_weights(options, size, console),
            size=size,
            image_size=options.image_size,
            device=options.device,
        )
        suspects = audit_project(
            project,
            train_options,
            console.progress,
            on_skipped=lambda problem: console.print_message(str(problem)),
        )
        for suspect in suspects:
            xyxy = [round(value, 2) for value in suspect.xyxy]
            record = {
                "source": str(suspect.path),
                "kind": suspect.kind.value,
                "xyxy": xyxy,
                "score": round(suspect.score, 4),
            }
            console.print_result(
                record, f"{suspect.score:.2f}  {suspect.kind:<11}  {suspect.path}  {xyxy}"
            )


def _report_split_problem(project: Project, console: Console) -> bool:
    """Print any problem with the splits, and return whether related images leak across them."""
    with contextlib.suppress(Stopped):
        if problem := check_splits(project, console.progress):
            console.print_message(f"{problem.message} `train --split-anew` fixes that.")
            return bool(problem.image_ids)
    return False


def _build_train_options(options: Namespace, console: Console) -> TrainOptions:
    size = options.size or ("n" if options.weights else get_default_size(options.device))
    is_classic = options.network == "classic" and not options.weights
    console.print_message(CLASSIC_NOTE if is_classic else "")
    if options.semi_supervised and not has_foundation():
        console.print_message(describe_download())
        download_foundation(console.progress)
    return TrainOptions(
        semi_supervised=options.semi_supervised is not False,
        weights=None if is_classic else _resolve_weights(options, size, console),
        network=options.network,
        size=size,
        image_size=options.image_size,
        tiles=options.tiles,
        effort=options.effort,
        epochs=options.epochs,
        minutes=options.minutes,
        batch=options.batch,
        preset=options.preset,
        loss=dict(options.loss),
        device=options.device,
        float32=options.float32,
        seed=options.seed,
        cache_megabytes=options.cache,
    )


def _resolve_weights(options: Namespace, size: SizeName, console: Console) -> Path | None:
    if options.weights or options.from_scratch:
        return options.weights and Path(options.weights)
    if path := find_local_weights(size):
        return path
    if not options.download:
        raise InputError(
            f"The published weights of size {size} are not on this computer. Add --download to "
            "fetch them, --weights FILE to use a file, or --from-scratch to start from random "
            f"weights.\n{LICENCE}"
        )
    console.print_message(LICENCE)
    return download_weights(size, console.progress)


def _show_event(console: Console, event: TrainingEvent) -> None:
    if isinstance(event, PseudoLabelling):
        console.show_progress("Finding objects in the unlabelled images", event.done, event.total)
        console.print_result({"event": "pseudo_labelling", **vars(event)})
    elif isinstance(event, RunStarted):
        card, plan = event.plan.card, event.plan
        origin, tiles = plan.started_from or "random weights", " on tiles" if card.tile_size else ""
        console.print_message(
            f"Training YOLOv5 {card.network} {card.size} from {origin} at {card.image_size} px"
            f"{tiles}, on {event.device_name} in {event.precision}."
        )
        if plan.pool_size:
            console.print_message(
                f"It also learns from {plan.pool_size:,} unlabelled images, in later rounds."
            )
        if card.foreign and plan.unmatched_classes:
            console.print_message(
                f"The starting weights do not know: {', '.join(plan.unmatched_classes)}."
            )
        if plan.device == "auto" and event.device_name.startswith("CPU"):
            console.print_message(explain_unused_gpu() or "")
        record = {
            "run": str(event.run_directory),
            "device": event.device_name,
            "precision": event.precision,
        }
        console.print_result(
            {
                "event": "started",
                **record,
                "image_size": card.image_size,
                "tile_size": card.tile_size,
            }
        )
    elif isinstance(event, Step):
        detail = f"lbox {event.lbox:.4f}, lobj {event.lobj:.4f}, lcls {event.lcls:.4f}"
        console.show_progress("Training", round(event.progress * 1000), 1000, detail)
        console.print_result({"event": "step", **vars(event)})
    elif isinstance(event, Validation):
        console.print_message(
            f"{event.seconds:5.0f} s  mAP50 {event.map50:.3f}  mAP50-95 {event.map50_95:.3f}"
        )
        console.print_result({"event": "validation", **vars(event)})
    elif isinstance(event, Notice):
        console.print_message(event.message)
