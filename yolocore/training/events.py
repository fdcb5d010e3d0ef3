"""The events that a run passes to `on_event`."""

from dataclasses import dataclass
from pathlib import Path

from yolocore.boxes import Detections
from yolocore.images import RgbImage
from yolocore.training.settings import Plan


@dataclass(frozen=True)
class Step:
    """One update's losses, and the run's progress after it."""

    step: int
    epoch: float
    lbox: float
    lobj: float
    lcls: float
    progress: float
    seconds: float
    seconds_left: float
    images_per_second: float


@dataclass(frozen=True)
class Validation:
    """The scores and losses of one validation, in one pass."""

    step: int
    epoch: float
    map50: float
    map50_95: float
    val_lbox: float
    val_lobj: float
    val_lcls: float
    seconds: float


@dataclass(frozen=True)
class RunStarted:
    """The run starts, resumes, begins another round, or rolls back to its checkpoint."""

    run_directory: Path
    plan: Plan
    device_name: str
    precision: str
    device_memory: int | None
    previous_steps: list[Step]  # of a run that is resumed
    previous_validations: list[Validation]


@dataclass(frozen=True, eq=False)
class ImagePreview:
    """An augmented batch with its labels, or validation images with their detections."""

    is_validation: bool
    items: list[tuple[RgbImage, Detections]]


@dataclass(frozen=True)
class PseudoLabelling:
    """Progress on the unlabelled images, before round `round_index` of a semi-supervised run."""

    round_index: int
    done: int  # 0 while the images are being selected
    total: int


@dataclass(frozen=True)
class Notice:
    """A message for the user, such as a fallback or a skipped file."""

    message: str


@dataclass(frozen=True)
class RunFinished:
    """The end of a run, with the saved model and its scores."""

    model: Path | None  # None if it was stopped before the first step
    map50: float | None  # None without validation
    map50_95: float | None
    seconds: float
    stopped: bool
    one_pass_map50_95: float | None = None  # where the scores above are of several passes


TrainingEvent = (
    RunStarted | Step | Validation | ImagePreview | PseudoLabelling | Notice | RunFinished
)
