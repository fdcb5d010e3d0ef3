"""Suggestions of objects like the user's boxes, which follow every edit."""

from contextlib import suppress

from PySide6.QtCore import QObject, Signal

from app.domain.labels import ImageState, ProjectImage, Suggestion, SuggestionSource
from app.services.labelling import suggestions
from app.services.system.model_queue import Priority
from app.state.session import Session
from app.workers.jobs import Job, JobRunner, LatestJobRunner
from yolocore.errors import InputError
from yolocore.weights.calibration import MIN_CONFIDENCE


class SimilarSuggester(QObject):
    changed = Signal()  # `is_searching` did
    notice = Signal(str)

    def __init__(self, session: Session, jobs: JobRunner) -> None:
        super().__init__()
        self.is_searching = False
        self.is_writing = False  # the session's current edit is this object's own
        self._session, self._runner = session, LatestJobRunner(jobs)

    def cancel(self) -> None:
        self._runner.cancel()
        self._set_searching(False)

    def search_image(self, image: ProjectImage | None, upcoming: list[ProjectImage]) -> None:
        """Replace the suggestions on `image`, and then prepare the `upcoming` images."""
        project = self._session.project

        def search(job: Job) -> None:
            from app.services.inference.project_examples import create_similar_choice

            choice = create_similar_choice(project, image.id if image else None)
            finder, suggested = choice.open(job.progress).with_confidence(MIN_CONFIDENCE), []
            if image and choice.examples and image.path.is_file():
                (detections,) = finder.detect_batch([finder.read(image.path)])
                class_ids = suggestions.match_class_ids(project.store.get_classes(), choice.classes)
                suggested = suggestions.as_suggestions(
                    image.id, detections[detections.scores < 1], class_ids, SuggestionSource.SIMILAR
                )
            job.post_callback(self._store_suggestions, image, suggested)
            for other in filter(None, [image, *upcoming]):
                with suppress(InputError):  # it is reported when it is shown
                    finder.prepare_image(other.path)

        self._runner.submit(
            search, lambda _: None, on_error=self._on_error, priority=Priority.INTERACTIVE
        )
        self._set_searching(image is not None)

    def _store_suggestions(self, image: ProjectImage | None, suggested: list[Suggestion]) -> None:
        store = self._session.store
        if image and store.get_image(image.id).state is not ImageState.LABELLED:
            edit = suggestions.replace_pending(store.get_suggestions(image.id), suggested)
            self.is_writing = True
            try:
                if edit.changes:
                    self._session.write_edit(edit)
            finally:
                self.is_writing = False
        self._set_searching(False)

    def _on_error(self, message: str) -> None:
        self._set_searching(False)
        self.notice.emit(message)

    def _set_searching(self, is_searching: bool) -> None:
        if is_searching != self.is_searching:
            self.is_searching = is_searching
            self.changed.emit()
