"""Validation during a run, saving of the best model, and its final calibration."""

import math
import time
from dataclasses import replace

from yolocore.data.sample import subsample_evenly
from yolocore.devices import Device
from yolocore.evaluation.calibration import calibrate_model
from yolocore.evaluation.scores import DetectionScores
from yolocore.evaluation.tta_selection import select_default_passes
from yolocore.inference.cuda_runtime import create_torch_runtime
from yolocore.inference.detector import Detector
from yolocore.language import tr
from yolocore.tiles import compute_tile_regions
from yolocore.training.context import RunContext
from yolocore.training.events import ImagePreview, RunFinished, Validation
from yolocore.training.learner import Learner
from yolocore.training.run_directory import RunResult
from yolocore.training.state import TrainState
from yolocore.training.validator import Validator
from yolocore.weights.calibration import ONE_PASS
from yolocore.weights.model_file import Model, load_model
from yolocore.weights.transfer import build_network, to_arrays

_MIN_VALIDATION_SUBSET = 128
_SECONDS_TO_SAVE = 1.5  # including process exit
_TTA_TIME_FRACTION = 0.06  # of a timed run
_TRAINED_PER_CALIBRATED = 15  # images; a shorter run does not try more passes
_DETECTION_CHECK_IMAGES = 8


class BestModel:
    """The run's best model so far.

    It is selected on a subset of a large validation set, and finally scored on the full set.
    """

    def __init__(self, context: RunContext, device: Device) -> None:
        self._context, self._device = context, device
        self._run_directory, self._plan = context.run_directory, context.plan
        data, tile_size = context.data, self._plan.card.tile_size
        max_count = max(_MIN_VALIDATION_SUBSET, 4 * int(math.sqrt(self._plan.epoch_images)))
        subset = subsample_evenly(data.validation, max_count)
        self._validator = Validator(subset, data.cache, self._plan, device)
        self.validation_image_count = len(subset)
        self._calibration_input_count = sum(
            len(compute_tile_regions(sample.size_wh, tile_size)) if tile_size else 1
            for sample in data.untiled_validation
        )
        self.seconds_to_finish = _SECONDS_TO_SAVE
        self._may_flip = self._plan.recipe.augmentation.flip > 0
        self._is_complete = False

    def run_validation(self, learner: Learner, state: TrainState) -> None:
        if not self.validation_image_count:
            return
        start_time = time.monotonic()
        result = self._validator.score_network(learner.ema.network, self._context.should_stop)
        if result is None:
            return
        scores, elapsed_seconds = result.scores, time.monotonic() - start_time
        self._reserve_time(elapsed_seconds)
        object_count = sum(class_score.label_count for class_score in scores.classes)
        # A later round starts below its predecessor, so only its end is a candidate.
        is_candidate = not state.round_index or state.get_round_progress(self._plan) == 1
        if is_candidate and state.update_best(
            scores.map50, scores.map50_95, object_count, self.validation_image_count
        ):
            state.best_round_index = state.round_index
            self._save_latest(learner, scores, state)
        epoch, seconds = state.images / self._plan.epoch_images, state.seconds + elapsed_seconds
        point = Validation(
            state.step, epoch, scores.map50, scores.map50_95, *result.losses, seconds
        )
        self._run_directory.append_point(point)
        self._context.on_event(point)
        self._context.on_event(ImagePreview(is_validation=True, items=result.previews))

    def save_if_unscored(self, learner: Learner, state: TrainState) -> None:
        """Save the latest model if no validation has produced a score."""
        if state.step and state.best_map50_95 < 0:
            self._save_latest(learner, None, state)

    def finish_round(self, learner: Learner, state: TrainState) -> None:
        self.run_validation(learner, state)
        self.save_if_unscored(learner, state)
        state.record_validation()

    def finalize_model(self, learner: Learner, state: TrainState) -> None:
        """Select the final model, calibrate it, and warn if it detects nothing."""
        start_time = time.monotonic()
        self.finish_round(learner, state)
        if state.round_index and not state.best_round_index and state.best_map50_95 >= 0:
            self._context.emit_notice(
                tr("The unlabelled images did not help, so the first round's model is kept.")
            )
        model = load_model(self._run_directory.model_path)
        detector = Detector.from_card(
            model.card, create_torch_runtime(build_network(model), self._device)
        )
        if self.validation_image_count:
            seconds_spent = state.seconds + time.monotonic() - start_time
            detector = self._calibrate_model(model, detector, seconds_spent)
        else:
            detector = self._add_default_passes(model, detector)
        if self._has_no_detections(detector):
            self._context.emit_notice(
                tr(
                    "This model finds nothing yet, as no box reaches its confidence threshold. "
                    "Train it for longer, or label more images."
                )
            )
        self._is_complete = True

    def save_result(self, state: TrainState) -> RunFinished:
        """Save and emit the run's result, whether the run completed or was stopped."""
        run_directory = self._run_directory
        result = replace(
            run_directory.load_result(), seconds=state.seconds, complete=self._is_complete
        )
        run_directory.save_result(result)
        if self._is_complete:
            run_directory.remove_checkpoint()
        self._context.report_unreadable()
        for locked_file in run_directory.promote_fallbacks():
            self._context.emit_notice(
                tr(
                    "Another program has {path} open, so the newer version is saved beside it "
                    "as {name}.",
                    path=locked_file.path,
                    name=locked_file.fallback_path.name,
                )
            )
        finished = RunFinished(
            run_directory.model_path if run_directory.model_path.exists() else None,
            result.map50,
            result.map50_95,
            result.seconds,
            stopped=not self._is_complete,
            one_pass_map50_95=result.one_pass_map50_95,
        )
        self._context.on_event(finished)
        return finished

    def _reserve_time(self, validation_seconds: float) -> None:
        # Calibration decodes the files again, and so is slower for each image.
        one_pass_seconds = (
            1.5 * validation_seconds * self._calibration_input_count / self.validation_image_count
        )
        tta_seconds = _TTA_TIME_FRACTION * (self._plan.total_seconds or 0)
        calibration_seconds = (
            min(tta_seconds, 9 * one_pass_seconds)
            if tta_seconds > 3 * one_pass_seconds
            else one_pass_seconds
        )
        self.seconds_to_finish = _SECONDS_TO_SAVE + validation_seconds + calibration_seconds

    def _calibrate_model(self, model: Model, detector: Detector, seconds_spent: float) -> Detector:
        plan, data = self._plan, self._context.data
        if plan.total_seconds:
            budget_seconds = plan.total_seconds - seconds_spent - _SECONDS_TO_SAVE
        else:
            is_long = (
                plan.total_images or 0
            ) >= _TRAINED_PER_CALIBRATED * self._calibration_input_count
            # An incremental run is short, but is compared with a model that has TTA passes.
            budget_seconds = math.inf if is_long or plan.catches_up else 0
        calibrated = calibrate_model(
            detector,
            data.untiled_validation,
            may_flip=self._may_flip,
            budget_seconds=budget_seconds,
            should_stop=self._context.should_stop,
        )
        for sample, error in calibrated.unreadable.items():
            data.cache.unreadable.setdefault(sample.path, str(error))
        scores, one_pass_scores = calibrated.scores, calibrated.one_pass_scores
        if scores is None or one_pass_scores is None:
            return detector
        scored_count = len(data.untiled_validation) - len(calibrated.unreadable)
        result = RunResult(scores.map50, scores.map50_95, seconds_spent, scored_images=scored_count)
        if len(calibrated.card.passes) > 1:
            result = replace(result, one_pass_map50_95=one_pass_scores.map50_95)
        self._run_directory.save_model(replace(model, card=calibrated.card))
        self._run_directory.save_result(result)
        return Detector.from_card(calibrated.card, detector.runtime)

    def _add_default_passes(self, model: Model, detector: Detector) -> Detector:
        card = replace(
            model.card, uncalibrated_passes=(*ONE_PASS, *select_default_passes(self._may_flip))
        )
        self._run_directory.save_model(replace(model, card=card))
        return Detector.from_card(card, detector.runtime)

    def _has_no_detections(self, detector: Detector) -> bool:
        """Return whether `detector` reports no box even in its training images."""
        if detector.card.calibration and detector.card.calibration.recall > 0:
            return False
        data, untiled = self._context.data, replace(detector, tile_size=None)
        samples = subsample_evenly(
            [sample for sample in data.train if len(sample.classes)], _DETECTION_CHECK_IMAGES
        )
        return not any(len(untiled(image)) for _, image in data.cache.iter_readable(samples))

    def _save_latest(
        self, learner: Learner, scores: DetectionScores | None, state: TrainState
    ) -> None:
        card, result = self._plan.card, RunResult(seconds=state.seconds)
        if scores:
            result = replace(result, map50=scores.map50, map50_95=scores.map50_95)
            card = replace(card, interim_map50=scores.map50)
        if scores and scores.best_f1 > 0:
            card = replace(
                card,
                confidence=scores.best_confidence,
                suggesting_confidence=scores.suggesting_confidence,
            )
        self._run_directory.save_model(Model(card, to_arrays(learner.ema.network.state_dict())))
        self._run_directory.save_result(result)
