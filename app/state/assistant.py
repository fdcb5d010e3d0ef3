"""Model assistance while labelling: prefetched suggestions, and background retraining."""

import functools
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from app.domain.labels import ImageState, ProjectImage, SuggestionSource
from app.domain.tracks import is_frame_withheld
from app.services.datasets.samples import get_labelled_ids
from app.services.datasets.validation import should_withhold_suggestions
from app.services.labelling import suggestions
from app.services.project.model_in_use import get_model_in_use
from app.services.system.foundation import has_foundation
from app.services.system.model_queue import Priority
from app.services.system.weights import find_local_weights
from app.state.session import Session
from app.state.similar_suggester import SimilarSuggester
from app.state.training import TrainingController
from app.workers.jobs import Job, JobRunner, LatestJobRunner
from app.workers.loader import BackgroundCache
from yolocore.boxes import Detections
from yolocore.few_shot.examples import DEFAULT_CONFIDENCE
from yolocore.images import IntensityRange
from yolocore.language import tr
from yolocore.training.settings import TrainOptions
from yolocore.weights.calibration import MIN_CONFIDENCE
from yolocore.weights.model_file import ModelCard, load_model

if TYPE_CHECKING:
    from app.services.assist.promotion import Promotion
    from yolocore.inference.detector import Detector

_MAX_COMPARED_COUNT = 100  # labelled images, from which a model is the better source unmeasured


@dataclass(frozen=True)
class _Request:
    image_id: int
    path: Path
    model: Path
    card: ModelCard
    class_ids: tuple[tuple[int, int], ...]  # pairs of model class index and project class id
    intensity: IntensityRange | None


class Assistant(QObject):
    changed = Signal()
    notice = Signal(str)

    def __init__(self, session: Session, training: TrainingController, jobs: JobRunner) -> None:
        super().__init__()
        self.model: Path | None = None
        self.card: ModelCard | None = None
        self.is_suggesting = True
        self.training_options: TrainOptions | None = None  # set while "Learn while I label" is on
        self._session, self._training, self._jobs = session, training, jobs
        self._model_lookup, self._retraining = LatestJobRunner(jobs), LatestJobRunner(jobs)
        self._detector = functools.lru_cache(1)(_open_detector)
        self._detections = BackgroundCache(
            jobs, self._predict, self._store_result, capacity=200, priority=Priority.INTERACTIVE
        )
        self.similar = SimilarSuggester(session, jobs)
        self.remaining_count: int | None = None  # of images to label before the model learns next
        self.is_learning = False
        self._has_foundation = False
        self._source_lookup = LatestJobRunner(jobs)
        self._better_source: SuggestionSource | None = None  # as measured, if it could be
        self._active_source: SuggestionSource | None = None
        self._last_count: int | None = None
        self._has_new_edits = False
        session.image_changed.connect(self._request_detections)
        session.classes_changed.connect(self._request_detections)
        session.clip_changed.connect(self._request_detections)
        session.edited.connect(self._on_edited)
        self.similar.changed.connect(self.changed)
        self.similar.notice.connect(self.notice)
        training.runs_changed.connect(self.find_model)
        training.running_changed.connect(self._yield_to_training)
        self.find_model()

    @property
    def class_ids(self) -> dict[int, int]:
        return (
            suggestions.match_class_ids(list(self._session.classes.values()), self.card.classes)
            if self.card
            else {}
        )

    @property
    def source(self) -> SuggestionSource:
        """The model suggests if it is the better source, or else if it knows every class."""
        classes = self._session.classes
        if not self._has_foundation or self._session.tracked_frame:
            return SuggestionSource.MODEL
        if self._better_source and self.class_ids:
            return self._better_source
        knows_all = len(self.class_ids) >= len(classes)
        is_model_better = self.class_ids and (knows_all or self._has_many_labels())
        return SuggestionSource.MODEL if is_model_better else SuggestionSource.SIMILAR

    def is_withheld(self, image: ProjectImage) -> bool:
        """Return whether `image` gets no suggestions, so that the model can be scored on it."""
        session, frame = self._session, self._session.find_tracked_frame(image.id)
        if not session.clip or frame is None:
            return should_withhold_suggestions(session.project, image)
        return is_frame_withheld(session.clip.frames, frame) or bool(
            image.split and should_withhold_suggestions(session.project, image)
        )

    def find_model(self) -> None:
        """Use the project's model in use, or before any run the published one."""
        project, self._has_foundation = self._session.project, has_foundation()

        def load_card(job: Job) -> tuple[Path, ModelCard] | None:
            path = get_model_in_use(project) or find_local_weights("n") or find_local_weights("s")
            return (path, load_model(path).card) if path else None

        self._model_lookup.submit(load_card, self._set_model, on_error=self.notice.emit)

    def set_suggesting(self, enabled: bool) -> None:
        self.is_suggesting = enabled
        self._active_source = None
        self._session.show_suggestions(enabled)
        self._request_detections()
        self.changed.emit()

    def set_learning(self, options: TrainOptions | None) -> None:
        self.training_options = options
        if options is None:
            self._stop_learning()
        self._retrain_if_needed()
        self.changed.emit()

    def _has_many_labels(self) -> bool:
        return self._session.store.count_labelled(None, _MAX_COMPARED_COUNT) == _MAX_COMPARED_COUNT

    def _set_model(self, model: tuple[Path, ModelCard] | None) -> None:
        if model != (self.model, self.card) or self.source is not self._active_source:
            self.model, self.card = model or (None, None)
            self._last_count = None
            self.set_suggesting(self.is_suggesting)
            self._compare_sources()

    def _compare_sources(self) -> None:
        project, model = self._session.project, self.model

        def compare(job: Job) -> SuggestionSource | None:
            from app.services.assist.source_choice import choose_source

            assert model
            return choose_source(project, model, job.progress)

        def on_compared(source: SuggestionSource | None) -> None:
            self._better_source = source
            if self.source is not self._active_source:
                self.set_suggesting(self.is_suggesting)

        if self._has_foundation and self.class_ids and not self._has_many_labels():
            self._source_lookup.submit(
                compare, on_compared, on_error=self.notice.emit, priority=Priority.LONG
            )
        else:
            self._source_lookup.cancel()
            on_compared(None)

    def _request_detections(self) -> None:
        session, source, class_ids = self._session, self.source, tuple(self.class_ids.items())
        if source is not self._active_source:
            self._active_source = source
            is_similar = source is SuggestionSource.SIMILAR
            if is_similar or self.card:
                session.set_min_score(
                    self.card.suggesting_confidence
                    if self.card and not is_similar
                    else DEFAULT_CONFIDENCE
                )
        images = [session.image, *session.store.iter_images(session.get_neighbor_ids())]
        images_to_search = [
            image
            for image in images
            if image
            and self.is_suggesting
            and self._may_lack_boxes(image)
            and not self.is_withheld(image)
        ]
        if source is SuggestionSource.SIMILAR and images_to_search:
            current = session.image if session.image in images_to_search else None
            self.similar.search_image(current, [i for i in images_to_search if i is not current])
        else:
            self.similar.cancel()
        self._detections.request_keys(
            _Request(image.id, image.path, self.model, self.card, class_ids, session.intensity)
            for image in images_to_search
            if source is SuggestionSource.MODEL and self.model and self.card and class_ids
        )

    def _may_lack_boxes(self, image: ProjectImage) -> bool:
        """Return whether `image` may have unlabelled objects, as a clip's unfinished frames do.

        The search for similar objects starts from the first box, so it includes unfinished images.
        """
        is_tracked = self._session.find_tracked_frame(image.id) is not None
        is_searched = is_tracked or self._active_source is SuggestionSource.SIMILAR
        return image.state is ImageState.UNLABELLED or (
            is_searched and image.state is ImageState.UNFINISHED
        )

    def _predict(self, request: _Request) -> Detections:
        from app.services.inference.predictors import with_intensity
        from app.services.inference.stream import predict_images

        detector = with_intensity(self._detector(request.model, request.card), request.intensity)
        return next(predict_images(detector, [request.path], None)).detections

    def _store_result(self, request: _Request) -> None:
        session, detections = self._session, self._detections.get(request)
        # Visible suggestions are never replaced, since the user may be about to accept them.
        is_under_review = (
            session.image
            and session.image.id == request.image_id
            and any(item.source is SuggestionSource.MODEL for item in session.model_suggestions)
        )
        is_stale = request.model != self.model or self._active_source is SuggestionSource.SIMILAR
        if not isinstance(detections, Detections) or is_under_review or is_stale:
            return
        if session.store.get_image(request.image_id).state is not ImageState.LABELLED:
            new = suggestions.as_suggestions(request.image_id, detections, dict(request.class_ids))
            edit = suggestions.replace_pending(session.store.get_suggestions(request.image_id), new)
            if edit.changes:
                session.write_edit(edit)

    def _yield_to_training(self) -> None:
        if self._training.is_running:
            self._stop_learning()

    def _stop_learning(self) -> None:
        self._retraining.cancel()
        self._show_learning(None, False)

    def _show_learning(self, remaining_count: int | None, is_learning: bool) -> None:
        self.remaining_count, self.is_learning = remaining_count, is_learning
        self.changed.emit()

    def _on_edited(self, tables: frozenset[str]) -> None:
        is_relevant = tables & {"boxes", "suggestions", "images"} and not self.similar.is_writing
        if is_relevant and self._active_source is SuggestionSource.SIMILAR:
            self._request_detections()
        self._retrain_if_needed(tables)

    def _retrain_if_needed(self, tables: frozenset[str] = frozenset({"images"})) -> None:
        options, project = self.training_options, self._session.project
        if not options or "images" not in tables or self._training.is_running:
            return
        self._has_new_edits = self._retraining.is_busy
        if self._has_new_edits:
            return

        def retrain(job: Job) -> "Promotion | None":
            from app.services.assist import auto_retrain

            count = len(get_labelled_ids(project))
            self._last_count = self._last_count or auto_retrain.get_last_run_image_count(project)
            remaining_count = auto_retrain.get_next_run_image_count(self._last_count) - count
            job.post_callback(self._show_learning, remaining_count, remaining_count <= 0)
            if remaining_count > 0:
                return None
            self._last_count, job.title = count, tr("Learning from your labels")
            return auto_retrain.retrain_model(project, options, job.progress)

        def on_error(message: str) -> None:
            self.notice.emit(message)
            self._on_retrained(None)

        self._retraining.submit(
            retrain, self._on_retrained, on_error=on_error, priority=Priority.BACKGROUND
        )

    def _on_retrained(self, promotion: "Promotion | None") -> None:
        if promotion:
            default_message = tr("The model has learned from your newest labels.")
            self.notice.emit(promotion.message or default_message)
            self._training.runs_changed.emit()
        if self.is_learning:
            self._show_learning(None, False)
        if self._has_new_edits or promotion:
            self._retrain_if_needed()


def _open_detector(path: Path, card: ModelCard) -> "Detector":
    """Open `path`. `card` is in the cache key, since a resumed run rewrites its model in place."""
    from app.services.inference.predictors import open_detector

    return replace(open_detector(path), confidence=MIN_CONFIDENCE)
