"""The open project's view state, updated on every write to its store."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from PySide6.QtCore import QObject, Qt, QThread, Signal

from app.domain.edits import Edit, EditResult, Update
from app.domain.labels import Box, LabelClass, ProjectImage, Suggestion
from app.domain.selection import Selection
from app.services.clips.clip import LabelledClip
from app.services.labelling import class_edits, edits
from app.services.labelling.suggestions import filter_undecided
from app.services.project.projects import Project
from app.state.history import History
from app.workers.jobs import JobRunner, LatestJobRunner
from yolocore.errors import InputError
from yolocore.images import IntensityRange
from yolocore.weights.model_file import DEFAULT_CONFIDENCE

_RELOAD_SECONDS = 0.5


class Session(QObject):
    edited = Signal(object)  # the names of the tables that changed
    list_changed = Signal()
    image_changed = Signal()  # another image is now the current one
    content_changed = Signal()  # the current image's boxes, suggestions or state
    classes_changed = Signal()
    clip_changed = Signal()  # it was read, or tracking was toggled
    files_changed = Signal()  # images that were decoded before may be stale
    class_selected = Signal()
    edit_failed = Signal(str)
    _committed = Signal(object)  # the writing thread

    def __init__(self, project: Project, jobs: JobRunner, history: History) -> None:
        super().__init__()
        self.project, self.store = project, project.store
        self.history = history
        self.classes: dict[int, LabelClass] = {item.id: item for item in self.store.get_classes()}
        self.class_id: int | None = next(iter(self.classes), None)  # for new boxes
        self.intensity: IntensityRange | None = None
        self.selection = Selection()
        self.image_ids: list[int] = []
        self.is_listed = False
        self.row = -1  # the current image's index in `image_ids`, or the one before its old index
        self.image: ProjectImage | None = None
        self.boxes: list[Box] = []
        self.min_score = DEFAULT_CONFIDENCE
        self.clip: LabelledClip | None = None  # the one that was last in view
        self._shows_suggestions = True
        self._undecided: list[Suggestion] = []  # the model's undecided ones
        self._untracked: list[Suggestion] = []  # those of them that match no track
        self._tracked: list[Suggestion] = []
        self._listing = LatestJobRunner(jobs)
        self._initial_id: int | None = None
        self._jobs, self._is_writing, self._reload_time = jobs, False, 0.0
        self._is_moving = False  # the `move` of the latest listing
        self._pending_writer: QThread | None = None
        self.store.database.on_commit = self._on_commit
        self._committed.connect(self._schedule_reload, Qt.ConnectionType.QueuedConnection)
        jobs.changed.connect(self._reload_if_needed)

    @property
    def suggestions(self) -> list[Suggestion]:
        """The visible undecided suggestions: the tracked ones, then the model's."""
        return [*self._tracked, *self.model_suggestions]

    @property
    def model_suggestions(self) -> list[Suggestion]:
        """The model's visible suggestions. In a clip, only those on objects without a track."""
        return self._filter_by_score(self._untracked)

    @property
    def frame(self) -> int | None:
        """The current image's index in `clip`, if it has one."""
        return self.clip.frame_of.get(self.image.id) if self.clip and self.image else None

    @property
    def tracked_frame(self) -> tuple[LabelledClip, int] | None:
        """The clip and the current frame index, if tracking is enabled for the current image."""
        clip, frame = self.clip, self.frame
        return (clip, frame) if clip and clip.is_tracking and frame is not None else None

    @property
    def is_propagating(self) -> bool:
        """Whether propagation may still add suggestions to the current image."""
        if self.tracked_frame:
            return not self.tracked_frame[0].is_ready(self.tracked_frame[1])
        return bool(self.image and self.image.seconds is not None and self.frame is None)

    @property
    def is_listing(self) -> bool:
        return self._listing.is_busy

    def apply_edit(self, edit: Edit | Callable[[], Edit]) -> EditResult | None:
        """Apply `edit` as an undo step. Pass a function if building it can raise `InputError`."""
        try:
            edit = edit() if callable(edit) else edit
        except InputError as error:
            self.edit_failed.emit(str(error))
            return None
        applied = self.write_edit(edit) if edit.changes else None
        if applied:
            self.history.push(edit.title, _EditCommand(self, applied.inverse))
        return applied

    def write_edit(self, edit: Edit) -> EditResult | None:
        """Apply `edit` without an undo step. Views update only after the store has committed."""
        self._is_writing = True
        try:
            applied = self.store.apply_edit(edit)
        except InputError as error:
            self.edit_failed.emit(str(error))
            return None
        finally:
            self._is_writing = False
        if self.clip:
            self.clip.apply_changes(applied)
        if "classes" in applied.tables:
            self._read_classes()
        self._read_image()
        if _removes_or_restores_images(edit):
            self.refresh_list()
        self.edited.emit(applied.tables)
        return applied

    def add_class(self, name: str) -> int | None:
        applied = self.apply_edit(lambda: class_edits.add_class(self.store, name))
        return applied.new_ids["classes"][0] if applied else None

    def select_class(self, class_id: int) -> None:
        self.class_id = class_id
        self.class_selected.emit()

    def set_min_score(self, score: float) -> None:
        self.min_score = score
        self.content_changed.emit()

    def show_suggestions(self, visible: bool) -> None:
        self._shows_suggestions = visible
        self.content_changed.emit()

    def set_clip(self, clip: LabelledClip) -> None:
        self.clip = clip
        self._read_image()
        self.clip_changed.emit()

    def refresh_tracked(self) -> None:
        """Show the suggestions that were propagated to the current frame since it was read."""
        before = self._tracked, self._untracked
        self._read_suggestions()
        if (self._tracked, self._untracked) != before:
            self.content_changed.emit()

    def has_new_objects(self, frame: int) -> bool:
        """Return whether the model suggests an object without a track on `frame` of the clip."""
        if not (clip := self.clip):
            return False
        pending = filter_undecided(
            self.store.get_suggestions(clip.frames[frame].id), clip.get_boxes(frame)
        )
        return bool(self._filter_by_score(clip.filter_new_objects(frame, pending)))

    def start_listing(self, image_id: int | None) -> None:
        """List the images, and show `image_id` if it is still among them."""
        self._initial_id = image_id
        self.refresh_list()

    def set_selection(self, selection: Selection) -> None:
        self.selection = selection
        self.refresh_list(move=True)

    def _on_commit(self) -> None:
        """Signal a write that is not this session's. This runs on the writing thread."""
        if (thread := QThread.currentThread()) is not self.thread() or not self._is_writing:
            self._committed.emit(thread)

    def _schedule_reload(self, writer: QThread) -> None:
        self._pending_writer = writer
        self._reload_if_needed()

    def _reload_if_needed(self) -> None:
        """Reload the session after an external write, throttled while the writing job runs."""
        if self._pending_writer is None or (
            self._pending_writer in self._jobs.running
            and (self.is_listing or time.monotonic() < self._reload_time + _RELOAD_SECONDS)
        ):
            return
        self._pending_writer, self._reload_time = None, time.monotonic()
        self._read_classes()
        self._read_image()
        self.refresh_list()
        self.edited.emit(frozenset({"images", "boxes", "classes"}))

    def refresh_list(self, move: bool = False) -> None:
        """Reload the image list. With `move`, leave the current image if it is no longer listed."""
        store, selection = self.store, self.selection
        move = self._is_moving = move or (self._is_moving and self.is_listing)
        self._listing.submit(
            lambda job: (store.get_image_ids(selection), store.get_intensity()),
            lambda result: self._on_listed(*result, move or selection == Selection()),
        )

    def show_image(self, image_id: int | None) -> None:
        if image_id == (self.image and self.image.id):
            return
        self.finish_image()
        self._switch_image(image_id)

    def move_by(self, offset: int) -> None:
        if not self.image_ids:
            return
        is_in_list = (
            self.row >= 0 and self.image is not None and self.image_ids[self.row] == self.image.id
        )
        row = self.row + offset + (offset < 0 and not is_in_list)
        if 0 <= row < len(self.image_ids):
            self.row = row
            self.show_image(self.image_ids[row])
        elif offset > 0:
            self.finish_image()  # the last image has no successor to move to

    def finish_image(self) -> None:
        if self.image:
            # While tracking one object of many, the user skips frames that are incomplete.
            is_tracking = bool(self.tracked_frame) or self.is_propagating
            is_skipped = is_tracking and any(box.track for box in self.boxes)
            is_undecided = is_skipped or bool(self.suggestions)
            edit = edits.leave_image(self.image, bool(self.boxes), is_undecided)
            if edit.changes:
                self.write_edit(edit)

    def find_tracked_frame(self, image_id: int) -> int | None:
        """Return the index of `image_id` in `clip`, if tracking is enabled there."""
        return self.clip.frame_of.get(image_id) if self.clip and self.clip.is_tracking else None

    def get_neighbor_ids(self) -> list[int]:
        """Return the ids of the images that are most likely to be shown next."""
        rows = (self.row + 1, self.row - 1, self.row + 2)
        return [self.image_ids[row] for row in rows if 0 <= row < len(self.image_ids)]

    def _on_listed(self, ids: list[int], intensity: IntensityRange | None, move: bool) -> None:
        self.image_ids, self.is_listed = ids, True
        if intensity != self.intensity:
            self.intensity = intensity
            self.files_changed.emit()
        image_id = self.image.id if self.image else self._initial_id
        row = self._find_row(image_id)
        self.row = min(self.row, len(ids) - 1) if row is None else row
        if row is None and (move or not self.image):
            self.row = min(0 if self.selection != Selection() else max(self.row, 0), len(ids) - 1)
            image_id = ids[self.row] if ids else None
        self.list_changed.emit()
        self.show_image(image_id)

    def _find_row(self, image_id: int | None) -> int | None:
        if 0 <= self.row < len(self.image_ids) and self.image_ids[self.row] == image_id:
            return self.row
        try:
            return self.image_ids.index(image_id or 0)
        except ValueError:
            return None

    def _switch_image(self, image_id: int | None) -> None:
        row = self._find_row(image_id)
        self.row = self.row if row is None else row
        self._load_labels(image_id)
        self.image_changed.emit()
        self.content_changed.emit()

    def _load_labels(self, image_id: int | None) -> None:
        self.image = self.store.get_image(image_id) if image_id else None
        self.boxes = self.store.get_image_boxes(image_id) if image_id else []
        stored = self.store.get_suggestions(image_id) if image_id else []
        self._undecided = filter_undecided(stored, self.boxes)
        self._read_suggestions()

    def _read_suggestions(self) -> None:
        self._tracked, self._untracked = [], self._undecided
        if self.tracked_frame:
            clip, frame = self.tracked_frame
            self._tracked = list(clip.get_tracked_suggestions(frame))
            self._untracked = clip.filter_new_objects(frame, self._undecided)

    def _filter_by_score(self, pending: list[Suggestion]) -> list[Suggestion]:
        return [
            item for item in pending if self._shows_suggestions and item.score >= self.min_score
        ]

    def _read_image(self) -> None:
        self._load_labels(self.image.id if self.image else None)
        self.content_changed.emit()

    def _read_classes(self) -> None:
        previous, self.classes = self.classes, {item.id: item for item in self.store.get_classes()}
        if self.clip and previous.keys() != self.classes.keys():
            self.clip.read_labels()
        if self.class_id not in self.classes:
            self.class_id = next(iter(self.classes), None)
        if self.selection.class_id not in (None, *self.classes):
            self.set_selection(replace(self.selection, class_id=None))
        # Boxes must agree with the classes before any view is notified.
        self._load_labels(self.image.id if self.image else None)
        self.classes_changed.emit()


@dataclass(frozen=True)
class _EditCommand:
    session: Session
    edit: Edit

    def apply(self) -> "_EditCommand | None":
        applied = self.session.write_edit(self.edit)
        return replace(self, edit=applied.inverse) if applied else None

    def reveal(self) -> None:
        if self.edit.image_id:
            self.session.show_image(self.edit.image_id)


def _removes_or_restores_images(edit: Edit) -> bool:
    return any(
        isinstance(change, Update) and change.table == "images" and "removed" in change.values
        for change in edit.changes
    )
