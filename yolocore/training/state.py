"""A run's progress, and the scheduling of its validations."""

import math
from dataclasses import dataclass

from yolocore.evaluation.scores import SINGLE_IMAGE_NOISE
from yolocore.training.events import Step
from yolocore.training.rounds import estimate_labelling_cost
from yolocore.training.settings import Plan

# Validating an image costs about half of training on one, so this keeps validation under a tenth.
_TRAINED_PER_VALIDATED = 8
_TRAINING_TO_VALIDATION_TIME_RATIO = 15
_MIN_RELIABLE_OBJECT_COUNT = 100
_MAX_INTERVAL_SECONDS = 120.0  # a longer interval means that the computer was suspended


@dataclass
class TrainState:
    """A run's progress and best score, saved with each checkpoint."""

    batch: int  # `batch` and `float32` start as planned, and change in a recovery
    float32: bool
    step: int = 0
    images: int = 0
    progress: float = 0.0
    seconds: float = 0.0
    validated_at_images: int = 0
    validated_at_progress: float = 0.0
    validate_after_seconds: float = 0.0
    best_map50_95: float = -1.0
    start_map50: float | None = None  # set while the initial weights are still the best
    round_index: int = 0
    best_round_index: int = 0

    def add_elapsed_time(self, seconds: float) -> float:
        """Add `seconds`, capped at `_MAX_INTERVAL_SECONDS`, and return the amount added."""
        seconds = min(seconds, _MAX_INTERVAL_SECONDS)
        self.seconds += seconds
        return seconds

    def record_step(
        self, plan: Plan, image_count: int, seconds: float, reserved_seconds: float
    ) -> None:
        """Record one step. A timed run leaves `reserved_seconds` for its finalization."""
        self.step += 1
        self.images += image_count
        elapsed = self.add_elapsed_time(seconds)
        if plan.total_images:
            self.progress = min(1.0, self.images / plan.total_images)
        elif plan.total_seconds:
            remaining = plan.total_seconds - reserved_seconds - self.seconds
            fraction_of_remaining = elapsed / (elapsed + remaining) if remaining > 0 else 1.0
            self.progress = 1 - (1 - self.progress) * (1 - fraction_of_remaining)

    def get_warmup_fraction(self, plan: Plan) -> float:
        """Return the completed fraction of the warm-up, from 0 to 1."""
        recipe = plan.recipe
        if recipe.warmup_images:
            return min(1.0, self.images / recipe.warmup_images)
        return min(1.0, self.get_round_progress(plan) / recipe.warmup_fraction)

    def get_round_progress(self, plan: Plan) -> float:
        return plan.get_round_progress(self.round_index, self.progress)

    def to_step_event(
        self, plan: Plan, initial_state: "TrainState", lbox: float, lobj: float, lcls: float
    ) -> Step:
        """Return the event for the latest step, with the throughput since `initial_state`."""
        elapsed = max(self.seconds - initial_state.seconds, 1e-9)
        seconds_left = (
            elapsed * (1 - self.progress) / max(self.progress - initial_state.progress, 1e-9)
        )
        throughput = (self.images - initial_state.images) / elapsed
        if plan.total_images:
            seconds_left += estimate_labelling_cost(plan, self.round_index) / max(throughput, 1e-9)
        timing = self.progress, self.seconds, seconds_left, throughput
        return Step(self.step, self.images / plan.epoch_images, lbox, lobj, lcls, *timing)

    def update_best(
        self, map50: float, map50_95: float, object_count: int, image_count: int
    ) -> bool:
        """Record these scores and return True if their model should replace the best one.

        Labels that were accepted from the initial model match it exactly and inflate its mAP50-95,
        so reaching its mAP50 is enough to replace it.
        """
        # With few objects, an early model can lead by chance over a better trained one.
        noise_margin = 0.5 / object_count if object_count < _MIN_RELIABLE_OBJECT_COUNT else 0
        if self.round_index:  # a later round is usually better, so the evidence must be against it
            noise_margin = SINGLE_IMAGE_NOISE / math.sqrt(image_count)
        if map50_95 + noise_margin < self.best_map50_95 and (
            self.start_map50 is None or map50 < self.start_map50
        ):
            return False
        self.best_map50_95 = (
            map50_95 if self.start_map50 is not None else max(map50_95, self.best_map50_95)
        )
        self.start_map50 = None if self.step else map50
        return True

    def record_validation(self) -> None:
        self.validated_at_images, self.validated_at_progress = self.images, self.progress

    def postpone_validation(self, validation_seconds: float) -> None:
        """Delay the next validation, which on a GPU or in dense images costs more than training."""
        self.validate_after_seconds = (
            self.seconds + _TRAINING_TO_VALIDATION_TIME_RATIO * validation_seconds
        )

    def is_validation_due(self, plan: Plan, validation_image_count: int) -> bool:
        # The validation set may not resemble the new images, and would select an earlier model.
        if plan.catches_up:
            return False
        # Initial weights that detect the objects are scored first, so that no run ends below them.
        if self.step == 0:
            return plan.starts_able
        # A timed run must measure the duration of validation, to reserve that much for its end.
        if plan.total_seconds and not self.validated_at_images and self.progress > 0.4:
            return True
        # Validation uses full images, where training may use cheaper crops.
        cost = validation_image_count * plan.card.image_size / max(plan.canvas_wh)
        return (
            self.images - self.validated_at_images >= _TRAINED_PER_VALIDATED * cost
            and self.seconds >= self.validate_after_seconds
            and self.validated_at_progress + 0.03 <= self.progress
            and self.get_round_progress(plan) < 0.97
        )
