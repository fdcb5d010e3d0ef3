"""The Label page: images at the left, the canvas, classes and boxes at the right."""

import functools
from collections.abc import Callable

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAction, QShowEvent
from PySide6.QtWidgets import QMenu, QSplitter, QStackedWidget, QWidget

from app.domain.labels import Corners, ImageState, ProjectImage
from app.domain.selection import Selection
from app.state.qt_images import ImageRequest, load_pyramid
from app.ui.actions import ActionId, bind_actions
from app.ui.canvas.box_editor import BoxEditor
from app.ui.canvas.canvas import Canvas
from app.ui.canvas.image_loader import ImageLoader
from app.ui.common import widgets as w
from app.ui.common.states import get_state_names
from app.ui.label.assist_bar import AssistBar
from app.ui.label.box_panel import BoxPanel
from app.ui.label.class_panel import ClassPanel
from app.ui.label.clip_bar import ClipBar
from app.ui.label.editor import LabelEditor
from app.ui.label.empty_page import EmptyPage
from app.ui.label.file_banner import FileBanner
from app.ui.label.hints import get_hint
from app.ui.label.image_panel import ImagePanel
from app.ui.label.next_step import NextStep
from app.ui.label.sam_tool import SamTool
from app.ui.label.view_menu import ViewMenu
from app.ui.shell import OpenProject, Shell
from app.workers.jobs import LatestJobRunner
from yolocore.language import tr


class LabelPage(QWidget):
    def __init__(self, shell: Shell, project: OpenProject) -> None:
        super().__init__()
        self._shell, self._session = shell, project.session
        session, self._search = project.session, LatestJobRunner(shell.jobs)
        self.canvas = canvas = Canvas()
        self.editor = editor = LabelEditor(session, canvas)
        self._loader = ImageLoader(canvas, shell.jobs, load_pyramid)
        self.view_menu = ViewMenu(canvas, self)
        self.next_step = NextStep(shell, project, self._show_next_unlabelled)
        self.images = ImagePanel(session, shell.jobs, self.next_step)
        self.classes, self.boxes = ClassPanel(shell, session, editor), BoxPanel(canvas)
        self.assist = AssistBar(shell, project, editor, self)
        self.clip_bar = ClipBar(shell, project, editor, canvas, self)
        self.sam = SamTool(shell, session, canvas)
        self.banner = FileBanner(shell, session, canvas)
        self.actions_by_id = self._bind_keys()
        self._title, self._hint = w.ElidedLabel(), w.ElidedLabel(role="muted")

        self._empty = EmptyPage(shell, session, self)
        self._stack = QStackedWidget()
        self._stack.addWidget(canvas)
        self._stack.addWidget(self._empty)
        footer = w.make_frame(w.make_row(6, (self._hint, 1), self.view_menu.names_button), "panel")
        footer.setFixedHeight(self.view_menu.names_button.sizeHint().height())
        middle = w.make_frame(
            w.make_column(
                self._create_toolbar(),
                self.banner,
                (self._stack, 1),
                self.assist.offer,
                self.assist.strip,
                self.clip_bar,
                footer,
                gap=0,
            )
        )
        self._lay_out(middle)

        self.classes.finished.connect(canvas.setFocus)
        editor.notice.connect(shell.notice)
        session.image_changed.connect(self._show_image)
        session.files_changed.connect(self._loader.clear_cache)
        session.files_changed.connect(self._show_image)
        session.list_changed.connect(self._prefetch_neighbors)
        canvas.menu_requested.connect(self._open_menu)
        for signal in (
            session.content_changed,
            session.list_changed,
            canvas.selection_changed,
            canvas.armed_changed,
            self.sam.changed,
            self.clip_bar.propagator.changed,
        ):
            signal.connect(self._update_status)
        self._loader.displayed.connect(self.banner.check_file)
        self._show_image()
        self.setFocusProxy(canvas)
        self._update_status()

    def showEvent(self, event: QShowEvent) -> None:
        self.setFocus()

    def reveal_box(self, xyxy: Corners) -> None:
        """Zoom to `xyxy` on the current image, and select the label with these corners."""
        self.canvas.focus_box(xyxy)

    def _show_image(self) -> None:
        if image := self._session.image:
            size_wh = image.width, image.height
            self._loader.show_image(self._create_request(image), size_wh, self.view_menu.keeps_zoom)
        else:
            self._loader.show_image(None, (1, 1))
        self._prefetch_neighbors()

    def _prefetch_neighbors(self) -> None:
        neighbors = self._session.store.iter_images(self._session.get_neighbor_ids())
        self._loader.prefetch(map(self._create_request, neighbors))

    def _create_request(self, image: ProjectImage) -> ImageRequest:
        return ImageRequest(image.path, image.fingerprint, self._session.intensity)

    def _bind_keys(self) -> dict[ActionId, QAction]:
        session, editor, canvas = self._session, self.editor, self.canvas
        callbacks: dict[ActionId, Callable[..., object]] = {
            ActionId.PREVIOUS: lambda: session.move_by(-1),
            ActionId.NEXT: lambda: session.move_by(1),
            ActionId.NEXT_UNLABELLED: self._show_next_unlabelled,
            ActionId.MARK_EMPTY: editor.mark_empty,
            ActionId.UNFINISHED: editor.toggle_unfinished,
            ActionId.COPY_PREVIOUS: editor.copy_previous,
            ActionId.FIND_CLASS: self.classes.search.setFocus,
            ActionId.COPY: editor.copy_boxes,
            ActionId.PASTE: editor.paste_boxes,
            ActionId.DUPLICATE: editor.duplicate_boxes,
            ActionId.CANCEL: self._cancel,
            ActionId.ACCEPT: editor.accept_selected,
            ActionId.REJECT_ALL: editor.reject_and_advance,
            ActionId.CLICK_TO_BOX: self.sam.toggle,
        }
        # Lists and fields need these keys for themselves.
        on_canvas: dict[ActionId, Callable[..., object]] = {
            ActionId.NEXT_CONTROL: self.classes.search.setFocus,
            ActionId.ACCEPT_ALL: editor.accept_and_advance,
        }
        actions = bind_actions(self, callbacks) | bind_actions(canvas, on_canvas)
        actions |= BoxEditor(canvas, editor, self).actions_by_id
        actions |= self.view_menu.actions_by_id | self.clip_bar.actions_by_id
        self.sam.changed.connect(actions[ActionId.CLICK_TO_BOX].setChecked)
        return actions

    def _create_toolbar(self) -> QWidget:
        actions = self.actions_by_id
        history = [
            w.make_tool_button(self._shell.actions[action])
            for action in (ActionId.UNDO, ActionId.REDO)
        ]
        parts: tuple[w.LayoutItem, ...] = (
            w.make_tool_button(actions[ActionId.PREVIOUS]),
            w.make_tool_button(actions[ActionId.NEXT]),
            4,
            (self._title, 1),
            w.make_tool_button(actions[ActionId.NEW_BOX]),
            w.make_tool_button(actions[ActionId.CLICK_TO_BOX], with_text=True),
            *history,
            w.make_tool_button(actions[ActionId.FIT]),
            4,
            w.set_accessible_name(
                w.make_menu_button("", self.view_menu, "view"), tr("View"), tr("View")
            ),
            self.assist.menu_button,
        )
        return w.make_frame(w.make_row(*parts, margin=6, gap=3), "panel")

    def _lay_out(self, middle: QWidget) -> None:
        right = QSplitter(Qt.Orientation.Vertical, handleWidth=1, childrenCollapsible=False)
        right.addWidget(self.classes)
        right.addWidget(self.boxes)
        self._splitter = QSplitter(handleWidth=1, childrenCollapsible=False)
        for part in (self.images, middle, w.make_frame(w.make_column(right), "panel")):
            self._splitter.addWidget(part)
        self._splitter.setStretchFactor(1, 1)
        self._splitter.setSizes([220, 780, 210])
        self._shell.persist_splitter(self._splitter, "label")
        self.setLayout(w.make_column(self._splitter))

    def _cancel(self) -> None:
        self.canvas.cancel()
        self.canvas.setFocus()

    def _show_next_unlabelled(self) -> None:
        session = self._session
        store, ids = (
            session.store,
            session.image_ids[session.row + 1 :] + session.image_ids[: max(0, session.row)],
        )

        def find_next(job: object) -> int | None:
            unlabelled = set(store.get_image_ids(Selection(state=ImageState.UNLABELLED)))
            return next((image_id for image_id in ids if image_id in unlabelled), None)

        def on_result(next_id: int | None) -> None:
            if next_id:
                session.show_image(next_id)
            else:
                session.finish_image()
                self._shell.notice.emit(tr("No other image in the list is unlabelled."))

        self._search.submit(find_next, on_result)

    def _open_menu(self, position: QPoint) -> None:
        menu, actions, editor = QMenu(self), self.actions_by_id, self.editor
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if self.canvas.selected:
            classes = self._session.classes.values()
            w.add_menu_entries(
                menu.addMenu(tr("Class")),
                ((c.name, functools.partial(editor.select_class, c.id)) for c in classes),
            )
            if editor.suggestions:
                menu.addAction(actions[ActionId.ACCEPT])
            if self._session.tracked_frame:
                is_tracked = any(item.track for item in editor.selected)
                menu.addAction(actions[ActionId.END_TRACK if is_tracked else ActionId.START_TRACK])
            menu.addActions(
                [actions[ActionId.COPY], actions[ActionId.DUPLICATE], actions[ActionId.DELETE]]
            )
            flags = {"crowd": tr("A crowd of many (not trained on)"), "difficult": tr("Difficult")}
            w.add_menu_entries(
                menu,
                (
                    (text, functools.partial(editor.toggle_flag, flag))
                    for flag, text in flags.items()
                ),
            )
        else:
            action_ids = (
                ActionId.NEW_BOX,
                ActionId.PASTE,
                ActionId.COPY_PREVIOUS,
                ActionId.MARK_EMPTY,
                ActionId.UNFINISHED,
            )
            menu.addActions([actions[item] for item in action_ids])
        menu.popup(position)

    def _update_status(self) -> None:
        session, image = self._session, self._session.image
        is_empty = image is None and session.is_listed
        if is_empty != self._stack.currentIndex():
            # Otherwise the focus moves to the filter, and the first keys pressed are typed there.
            has_focus = self._stack.isAncestorOf(self.window().focusWidget() or self)
            self._stack.setCurrentIndex(is_empty)
            self.setFocusProxy(self._stack.currentWidget() or self.canvas)
            if has_focus:
                self.setFocus()
        self.actions_by_id[ActionId.UNFINISHED].setChecked(bool(image and image.pinned))
        if image is None:
            self._title.clear()
            self._hint.clear()
            return
        is_blank = image.state is ImageState.LABELLED and not session.boxes
        state = tr("Nothing here") if is_blank else get_state_names()[image.state]
        self._title.setText(
            f"{session.row + 1:,} / {len(session.image_ids):,}  ·  {state}  ·  {image.path.name}"
        )
        self._hint.setText(get_hint(session, self.canvas))
