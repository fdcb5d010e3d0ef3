"""The current image's labels and suggestions, as the canvas's `BoxDocument`."""

import time
from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import QObject, QRect, QRectF, Signal

from app.domain.edits import Edit
from app.domain.labels import Box, Corners, ImageState, Origin, Suggestion, SuggestionSource
from app.domain.tracks import TrackedSuggestion
from app.services.clips import track_edits
from app.services.clips.reidentification import reidentify_tracks
from app.services.labelling import edits
from app.state.session import Session
from app.ui.canvas.canvas import Canvas
from app.ui.common.marks import to_rect
from app.ui.label.box_marks import build_marks, get_key
from yolocore.language import tr, tr_n, tr_noop

_REACTION_SECONDS = 0.5  # that a new suggestion is visible before Enter accepts it


class LabelEditor(QObject):
    notice = Signal(str)
    box_drawn = Signal()
    class_used = Signal(int)  # so that it is shown again if it was hidden
    first_class_created = Signal(int)  # a placeholder for the first box, for the user to name

    def __init__(self, session: Session, canvas: Canvas) -> None:
        super().__init__(canvas)
        self._session, self._canvas = session, canvas
        self._hidden: set[int] = set()
        self._clipboard: list[Box] = []
        self._displayed_at: dict[int, float] = {}  # when each model suggestion appeared
        session.content_changed.connect(self._show_boxes)
        session.class_selected.connect(self._show_boxes)
        session.image_changed.connect(canvas.drop_tool)
        session.image_changed.connect(self._clear_selection)
        self._show_boxes()

    @property
    def boxes(self) -> list[Box]:
        """The selected boxes."""
        return [box for box in self._session.boxes if box.id in self._canvas.selected]

    @property
    def suggestions(self) -> list[Suggestion]:
        return [
            item for item in self._session.suggestions if get_key(item) in self._canvas.selected
        ]

    @property
    def selected(self) -> list[Box | Suggestion]:
        return [*self.boxes, *self.suggestions]

    @property
    def selection_on_screen(self) -> QRect:
        """The rectangle around the selected boxes, in the screen's own coordinates."""
        canvas, bounds = self._canvas, QRectF()
        for item in self.selected:
            bounds = bounds.united(canvas.to_screen.mapRect(to_rect(item.xyxy)))
        return bounds.toRect().translated(canvas.mapToGlobal(canvas.rect().topLeft()))

    @property
    def hides_classes(self) -> bool:
        return bool(self._hidden & self._session.classes.keys())

    def hide_classes(self, class_ids: set[int]) -> None:
        self._hidden = class_ids
        self._show_boxes()

    def add_box(self, xyxy: Corners) -> None:
        session = self._session
        if not session.image:
            return
        placeholder = None if session.class_id else session.add_class(tr("object"))
        if session.class_id:
            self.class_used.emit(session.class_id)
            self._add_boxes([Box(session.image.id, session.class_id, xyxy)], tr_noop("draw a box"))
            self.box_drawn.emit()
        if placeholder:
            self.first_class_created.emit(placeholder)

    def select_class(self, class_id: int) -> None:
        """Set the class of the next box, and of those that are selected, with their tracks."""
        self._session.select_class(class_id)
        self.class_used.emit(class_id)
        clip = self._session.clip
        boxes = [*self.boxes, *(track_edits.get_track_labels(clip, self.selected) if clip else ())]
        changed = sorted({box.id for box in boxes if box.class_id != class_id})
        accepted = [
            replace(item, class_id=class_id) for item in self.suggestions if item.track is None
        ]
        if self._session.image and (changed or accepted):
            self._apply_edit(
                edits.reclass_boxes(changed, class_id, self._session.image.id), accepted
            )

    def create_class(self, name: str, assign: bool) -> None:
        """Create the class `name` for the next box, and with `assign` for the selected boxes.

        A box stays selected after it is drawn, so selection alone does not imply the new class.
        """
        if class_id := self._session.add_class(name):
            if assign:
                self.select_class(class_id)
            else:
                self._session.select_class(class_id)
                self._clear_selection()

    def select_class_at(self, index: int) -> None:
        for class_id in list(self._session.classes)[index : index + 1]:
            self.select_class(class_id)

    def delete_selected(self) -> None:
        if (image := self._session.image) and self._canvas.selected:
            parts = [edits.remove_labels(image, self.boxes)] if self.boxes else []
            self._session.apply_edit(
                edits.merge_edits(*parts, edits.reject_suggestions(image, self.suggestions))
            )

    def toggle_flag(self, flag: str) -> None:
        if boxes := self.boxes:
            value = not all(getattr(box, flag) for box in boxes)
            self._session.apply_edit(
                edits.flag_boxes([box.id for box in boxes], flag, value, boxes[0].image_id)
            )

    def copy_boxes(self) -> None:
        self._clipboard = self.boxes or list(self._session.boxes)

    def paste_boxes(self) -> None:
        present = {box.xyxy for box in self._session.boxes}
        overlaps = any(box.xyxy in present for box in self._clipboard)
        self._add_boxes(
            self._offset_boxes(self._clipboard) if overlaps else self._clipboard,
            tr_noop("paste boxes"),
        )

    def duplicate_boxes(self) -> None:
        self._add_boxes(self._offset_boxes(self.boxes), tr_noop("duplicate boxes"))

    def copy_previous(self) -> None:
        session = self._session
        if session.row > 0:
            present = {(box.class_id, box.xyxy) for box in session.boxes}
            previous = session.store.get_image_boxes(session.image_ids[session.row - 1])
            tracks = {box.track for box in session.boxes} | {
                item.track for item in session.suggestions
            }
            previous = [box for box in previous if box.track is None or box.track not in tracks]
            self._add_boxes(
                [box for box in previous if (box.class_id, box.xyxy) not in present],
                tr_noop("copy boxes"),
            )

    def mark_empty(self) -> None:
        session = self._session
        count = len(session.boxes)
        if session.image and self._canvas.image and not session.is_propagating:
            if not session.apply_edit(
                edits.mark_empty(session.image, session.boxes, session.suggestions)
            ):
                return
            if count:
                self.notice.emit(
                    tr_n(
                        "{count:,} box was deleted. Undo brings it back.",
                        "{count:,} boxes were deleted. Undo brings them back.",
                        count,
                    )
                )
            else:
                session.move_by(1)

    def toggle_unfinished(self) -> None:
        if image := self._session.image:
            self._session.apply_edit(edits.toggle_unfinished(image, bool(self._session.boxes)))

    def accept_selected(self) -> None:
        if self._session.image and self.suggestions:
            self._session.apply_edit(
                edits.accept_suggestions(self._session.image, self._assign_tracks(self.suggestions))
            )

    def accept_and_advance(self) -> None:
        session = self._session
        # Only what can be seen is accepted, and an image with nothing on it takes N to be empty.
        visible = [item for item in session.suggestions if get_key(item) in self._canvas.marks]
        if not (session.image and self._canvas.image) or session.is_propagating:
            return
        # New suggestions can appear in a clip and after every edit, just as Enter is pressed.
        is_changing = session.tracked_frame or any(
            item.source is SuggestionSource.SIMILAR for item in visible
        )
        newest = max(self._displayed_at.values(), default=None)
        if is_changing and newest and time.monotonic() - newest < _REACTION_SECONDS:
            self.notice.emit(tr("The model has found a new object. Enter accepts it too."))
            return
        finish = (
            len(visible) == len(session.suggestions)
            and session.image.state is not ImageState.EXCLUDED
        )
        # Leaving a frame with tracks does not finish it, so this edit must.
        is_unfinished = (
            session.image.state is ImageState.UNFINISHED
            and not session.image.pinned
            and any(box.track for box in session.boxes)
        )
        edit = edits.accept_suggestions(session.image, self._assign_tracks(visible), finish)
        if not (visible or is_unfinished) or session.apply_edit(edit):
            session.move_by(1)

    def reject_and_advance(self) -> None:
        """Reject the visible suggestions and go on, which finishes an image that has boxes."""
        session = self._session
        visible = [
            item for item in session.model_suggestions if get_key(item) in self._canvas.marks
        ]
        if not (session.image and self._canvas.image):
            return
        if not visible or session.apply_edit(edits.reject_suggestions(session.image, visible)):
            session.move_by(1)

    def _clear_selection(self) -> None:
        self._canvas.select(())

    def _assign_tracks[Item: (Box, Suggestion)](self, items: Sequence[Item]) -> Sequence[Item]:
        """Give each of `items` a new or reidentified track, if tracking is enabled."""
        session = self._session
        if not session.tracked_frame:
            return items
        known = reidentify_tracks(*session.tracked_frame, items)
        for before, after in zip(items, known, strict=True):
            if before.track != after.track:
                self.notice.emit(tr("This is #{number} again.", number=after.track))
        return track_edits.assign_track_ids(session.store, known)

    def _add_boxes(self, boxes: Sequence[Box], title: str) -> None:
        session = self._session
        if session.image:
            known = [replace(box, track=None) for box in boxes if box.class_id in session.classes]
            self._clear_selection()
            self._apply_edit(edits.add_boxes(session.image, self._assign_tracks(known), title))

    def reshape_boxes(self, corners: dict[int, Corners], title: str) -> None:
        if self._session.image:
            by_box_id = {key: xyxy for key, xyxy in corners.items() if key > 0}
            accepted = [
                _move_suggestion(item, corners[get_key(item)])
                for item in self.suggestions
                if get_key(item) in corners
            ]
            self._apply_edit(edits.reshape_boxes(self._session.image, by_box_id, title), accepted)

    def _apply_edit(self, edit: Edit, accepted: Sequence[Suggestion] = ()) -> None:
        """Apply `edit`, accept the suggestions `accepted`, and also select the new boxes."""
        if accepted and self._session.image:
            edit = edits.merge_edits(
                edit, edits.accept_suggestions(self._session.image, self._assign_tracks(accepted))
            )
        if applied := self._session.apply_edit(edit):
            self._canvas.select({*self._canvas.selected, *applied.new_ids.get("boxes", ())})

    def _offset_boxes(self, boxes: Sequence[Box]) -> list[Box]:
        """Return copies of `boxes`, offset so that they do not hide the originals."""
        step, bounds = 12 / self._canvas.zoom, self._canvas.bounds
        dx = step if all(box.xyxy[2] + step <= bounds.width() for box in boxes) else -step
        dy = step if all(box.xyxy[3] + step <= bounds.height() for box in boxes) else -step
        moved = (to_rect(box.xyxy).translated(dx, dy) for box in boxes)
        return [
            replace(box, xyxy=(r.left(), r.top(), r.right(), r.bottom()))
            for box, r in zip(boxes, moved, strict=True)
        ]

    def _show_boxes(self) -> None:
        session, classes = self._session, self._session.classes
        self._canvas.draw_color = classes[session.class_id].color if session.class_id else "#e69f00"
        self._canvas.set_marks(build_marks(session, self._hidden))
        self._displayed_at = {
            key: self._displayed_at.get(key, time.monotonic())
            for key in map(get_key, session.model_suggestions)
            if key in self._canvas.marks
        }


def _move_suggestion(suggestion: Suggestion, xyxy: Corners) -> Suggestion:
    """Return `suggestion` moved to `xyxy`. A tracked one becomes a keyframe of its track."""
    if isinstance(suggestion, TrackedSuggestion):
        return replace(suggestion, xyxy=xyxy, origin=Origin.DRAWN)
    return replace(suggestion, xyxy=xyxy)
