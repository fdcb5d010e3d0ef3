"""The forecast of a training run: its plan, duration and warnings."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from app.domain.labels import ImageState
from app.domain.progress import SILENT, Progress
from app.services.datasets.leaks import SplitProblem, check_splits
from app.services.datasets.lineage import read_seen_keys
from app.services.datasets.samples import (
    format_missing_note,
    get_class_indices,
    get_labelled_ids,
    load_samples,
)
from app.services.datasets.splitting import plan_run_split
from app.services.datasets.unlabelled_pool import list_candidate_ids, load_unlabelled
from app.services.project.projects import Project
from app.services.project.statistics import FEW_BOXES, Statistics, read_statistics
from app.services.system.diagnostics import explain_unused_gpu
from app.services.system.foundation import has_foundation
from app.services.training.eta import estimate_seconds, format_duration, is_computer_busy
from yolocore.errors import InputError
from yolocore.language import tr, tr_n, tr_noop
from yolocore.model.spec import SizeName
from yolocore.training.settings import Plan, TrainOptions
from yolocore.weights.model_file import ModelCard, load_model

_MAX_SAMPLE_COUNT = 2000
_MAX_LEAK_CHECK_COUNT = 20_000  # more would delay the forecast; Review still checks
CLASSIC_NOTE = tr_noop(
    "The classic network starts from nothing, so it needs more images and more time."
)


@dataclass(frozen=True)
class Forecast:
    """The forecast of a run, or the `blocker` that prevents it."""

    summary: str = ""
    blocker: str | None = None
    warnings: list[str] = field(default_factory=list)
    unfinished_count: int = 0
    plan: Plan | None = None
    split_problem: SplitProblem | None = None  # its message is among the warnings
    seconds: float = 0
    lacks_foundation: bool = False  # with those models, the run would use the unlabelled images


def get_default_size(device: str = "auto") -> SizeName:
    """Return the network size that suits the memory of `device`."""
    from yolocore.devices import find_device

    return "s" if (find_device(device).memory_bytes or 0) > 3.5 * 2**30 else "n"


def forecast_run(
    project: Project, options: TrainOptions, published: bool, progress: Progress = SILENT
) -> Forecast:
    """Forecast a run. With `published`, it starts from weights that may not be downloaded yet."""
    counts, ids = read_statistics(project), get_labelled_ids(project)
    unfinished_count = counts.count_in_state(ImageState.UNFINISHED)
    if not ids:
        return Forecast(
            blocker=tr("Nothing is labelled yet. Draw boxes on 20 images or so, then come back."),
            unfinished_count=unfinished_count,
        )
    from yolocore.devices import find_device
    from yolocore.training.planner import make_plan

    run_split = plan_run_split(project, progress, read_seen_keys(project, options.weights))
    train_count, validation_count = len(run_split.train), len(run_split.validation)
    sampled = load_samples(
        project, ids[:: 1 + len(ids) // _MAX_SAMPLE_COUNT], get_class_indices(project), progress
    )
    try:
        if not sampled.samples:
            raise InputError(
                tr("The labelled images' files are missing. Open one in Label to find them.")
            )
        device, names = (
            find_device(options.device),
            [label_class.name for label_class in counts.classes],
        )
        initial_card = load_model(options.weights).card if options.weights else None
        initial_card = initial_card or (ModelCard("v7", options.size, ("",)) if published else None)
        images_per_sample = max(train_count, 1) / len(sampled.samples)
        unlabelled = load_unlabelled(project, list_candidate_ids(project))
        plan, full_plan = (
            make_plan(
                sampled.samples, names, options, initial_card, device, images_per_sample, pool
            )
            for pool in (unlabelled if has_foundation() else (), unlabelled)
        )
    except InputError as error:
        return Forecast(blocker=str(error), unfinished_count=unfinished_count)

    card, precision = plan.card, "float32" if options.float32 else device.precision
    seconds = estimate_seconds(plan, device.name, precision, device.kind != "cpu")
    origin = tr("the published weights") if published else plan.started_from or tr("random weights")
    network = f"YOLOv5{card.size}"
    sentences = (
        tr_n(
            "Trains {network} from {origin} on {count:,} image.",
            "Trains {network} from {origin} on {count:,} images.",
            train_count,
            network=network if card.network == "v7" else tr("the classic {name}", name=network),
            origin=origin,
        ),
        validation_count
        and tr_n("{count:,} more checks it.", "{count:,} more check it.", validation_count),
        plan.pool_size
        and tr_n(
            "It then also learns from up to {count:,} unlabelled image.",
            "It then also learns from up to {count:,} unlabelled images.",
            min(plan.pool_size, len(unlabelled)),
        ),
        card.tile_size and tr("The objects are tiny, so it works on tiles."),
        tr(
            "At {side} px on {device}, it takes about {time}.",
            side=card.image_size,
            device=device.name,
            time=format_duration(seconds),
        ),
        device.kind == "cpu"
        and not plan.total_seconds
        and is_computer_busy()
        and tr("This computer is busy now, which can make that many times longer."),
    )
    summary = " ".join(text for text in sentences if isinstance(text, str))
    missing_count = round(
        sampled.missing_count * len(ids) / (sampled.missing_count + len(sampled.samples))
    )
    problem = check_splits(project, progress) if len(ids) <= _MAX_LEAK_CHECK_COUNT else None
    warnings = [
        missing_count and format_missing_note(missing_count),
        _format_few_boxes_warning(counts),
        *run_split.notes,
        problem and problem.message,
        card.network == "classic" and initial_card is None and tr(CLASSIC_NOTE),
        card.foreign
        and tr("These weights may have seen your validation images, so scores may be inflated."),
        card.foreign
        and plan.unmatched_classes
        and tr("They do not know: {names}.", names=_format_names(plan.unmatched_classes)),
        device.kind == "cpu" and options.device == "auto" and explain_unused_gpu(),
    ]
    messages = [text for text in warnings if isinstance(text, str)]
    return Forecast(
        summary,
        None,
        messages,
        unfinished_count,
        plan,
        problem,
        seconds,
        full_plan.pool_size > plan.pool_size,
    )


def _format_few_boxes_warning(counts: Statistics) -> str | None:
    rare_classes = [
        f"{label_class.name} ({box_count})"
        for label_class in counts.classes
        if 0 < (box_count := counts.count_boxes(label_class.id)) < FEW_BOXES
    ]
    return (
        tr(
            "Too few boxes to learn well: {names}. Label {count} or more of each.",
            names=_format_names(rare_classes),
            count=FEW_BOXES,
        )
        if rare_classes
        else None
    )


def _format_names(names: Sequence[str]) -> str:
    return ", ".join(names[:6]) + ", …" * (len(names) > 6)
