"""The table of actions and shortcuts. The shortcut dialog and the docs are tested against it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum, unique

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QWidget

from app.ui.common.theme import load_icon
from yolocore.language import tr, tr_noop

_PROJECT, _IMAGES, _BOXES = tr_noop("Project"), tr_noop("Images"), tr_noop("Boxes")
_VIEW, _MODEL, _CLIP = tr_noop("View"), tr_noop("With a model"), tr_noop("In a clip")
_ARROW_KEYS = ("Left", "Right", "Up", "Down")


@dataclass(frozen=True)
class ActionSpec:
    group: str
    text: str
    keys: tuple[str, ...] = ()
    icon: str = ""
    checkable: bool = False
    key_range_text: str = ""  # display text; if set, each key is a separate variant


@unique
class ActionId(Enum):
    NEW_PROJECT = ActionSpec(_PROJECT, tr_noop("New project…"), ("Ctrl+N",))
    OPEN_PROJECT = ActionSpec(_PROJECT, tr_noop("Open project…"), ("Ctrl+O",))
    OPEN_CLIP = ActionSpec(_PROJECT, tr_noop("Label a video…"))
    ADD_DIRECTORY = ActionSpec(_PROJECT, tr_noop("Add a folder…"), ("Ctrl+U",))
    IMPORT = ActionSpec(_PROJECT, tr_noop("Import a zip or label file…"), ("Ctrl+I",))
    EXPORT = ActionSpec(_PROJECT, tr_noop("Export…"), ("Ctrl+Shift+E",))
    PACK = ActionSpec(_PROJECT, tr_noop("Pack for a colleague…"))
    MERGE = ActionSpec(_PROJECT, tr_noop("Merge a colleague's work…"))
    RESTORE = ActionSpec(_PROJECT, tr_noop("Restore a backup…"))
    CLOSE_PROJECT = ActionSpec(_PROJECT, tr_noop("Close project"), ("Ctrl+W",))
    QUIT = ActionSpec(_PROJECT, tr_noop("Quit"), ("Ctrl+Q",))
    UNDO = ActionSpec(_PROJECT, tr_noop("Undo"), ("Ctrl+Z",), "undo")
    REDO = ActionSpec(_PROJECT, tr_noop("Redo"), ("Ctrl+Shift+Z", "Ctrl+Y"), "redo")
    PAGE = ActionSpec(
        _PROJECT,
        tr_noop("Go to a page"),
        tuple(f"Ctrl+{digit}" for digit in range(1, 7)),
        key_range_text="Ctrl+1 … 6",
    )
    NEXT_CONTROL = ActionSpec(_PROJECT, tr_noop("Leave the canvas for the next control"), ("F6",))
    SHORTCUTS = ActionSpec(_PROJECT, tr_noop("Keys"), ("?", "F1"), "keys")
    MANUAL = ActionSpec(_PROJECT, tr_noop("Manual"), ("Shift+F1",))
    ABOUT = ActionSpec(_PROJECT, tr_noop("About Boxwright"))

    PREVIOUS = ActionSpec(_IMAGES, tr_noop("Previous image"), ("A", "PgUp"), "previous")
    NEXT = ActionSpec(_IMAGES, tr_noop("Next image"), ("D", "PgDown"), "next")
    NEXT_UNLABELLED = ActionSpec(_IMAGES, tr_noop("Next unlabelled image"), ("G",))
    MARK_EMPTY = ActionSpec(_IMAGES, tr_noop("Nothing here"), ("N",))
    UNFINISHED = ActionSpec(_IMAGES, tr_noop("Unfinished"), ("U",), checkable=True)
    COPY_PREVIOUS = ActionSpec(_IMAGES, tr_noop("Copy the previous image's boxes"), ("R",))

    NEW_BOX = ActionSpec(_BOXES, tr_noop("New box"), ("W",), "label", checkable=True)
    CLASS = ActionSpec(
        _BOXES, tr_noop("Choose a class"), tuple("1234567890"), key_range_text="1 … 9, 0"
    )
    FIND_CLASS = ActionSpec(_BOXES, tr_noop("Find or make a class"), ("C", "Ctrl+E"))
    NEXT_BOX = ActionSpec(
        _BOXES,
        tr_noop("Next or previous box"),
        ("Tab", "Shift+Tab"),
        key_range_text="Tab, Shift+Tab",
    )
    SELECT_ALL = ActionSpec(_BOXES, tr_noop("Select all"), ("Ctrl+A",))
    NUDGE = ActionSpec(_BOXES, tr_noop("Nudge"), _ARROW_KEYS, key_range_text="← → ↑ ↓")
    NUDGE_LARGE = ActionSpec(
        _BOXES,
        tr_noop("Nudge ten times as far"),
        tuple(f"Shift+{key}" for key in _ARROW_KEYS),
        key_range_text="Shift+← → ↑ ↓",
    )
    RESIZE = ActionSpec(
        _BOXES,
        tr_noop("Resize"),
        tuple(f"Ctrl+{key}" for key in _ARROW_KEYS),
        key_range_text="Ctrl+← → ↑ ↓",
    )
    COPY = ActionSpec(_BOXES, tr_noop("Copy"), ("Ctrl+C",))
    PASTE = ActionSpec(_BOXES, tr_noop("Paste"), ("Ctrl+V",))
    DUPLICATE = ActionSpec(_BOXES, tr_noop("Duplicate"), ("Ctrl+D",))
    DELETE = ActionSpec(_BOXES, tr_noop("Delete or reject"), ("Del", "Backspace", "X"))
    CANCEL = ActionSpec(_BOXES, tr_noop("Cancel or deselect"), ("Esc",))

    FIT = ActionSpec(_VIEW, tr_noop("Fit to the window"), ("F", "Ctrl+F"), "fit")
    ZOOM_IN = ActionSpec(_VIEW, tr_noop("Zoom in"), ("+", "=", "Ctrl++"))
    ZOOM_OUT = ActionSpec(_VIEW, tr_noop("Zoom out"), ("-", "Ctrl+-"))
    KEEP_ZOOM = ActionSpec(_VIEW, tr_noop("Keep the zoom across images"), ("K",), checkable=True)
    HIDE_NAMES = ActionSpec(_VIEW, tr_noop("Hide names"), ("H",), checkable=True)

    ACCEPT_ALL = ActionSpec(_MODEL, tr_noop("Accept all and go on"), ("Return", "Enter"))
    REJECT_ALL = ActionSpec(_MODEL, tr_noop("Reject all and go on"), ("Shift+X",))
    ACCEPT = ActionSpec(_MODEL, tr_noop("Accept the selected"), ("E",))
    CLICK_TO_BOX = ActionSpec(_MODEL, tr_noop("Click to box"), ("S",), "pointer", checkable=True)
    PLAY = ActionSpec(_MODEL, tr_noop("Play or pause"), ("Space",), "pause")
    SEND_FRAME = ActionSpec(_MODEL, tr_noop("Send the frame to the project"), ("P",), "import")

    ACCEPT_UNTIL = ActionSpec(_CLIP, tr_noop("Accept up to here"), ("Shift+Return", "Shift+Enter"))
    END_TRACK = ActionSpec(_CLIP, tr_noop("End the track here"), ("T",))
    START_TRACK = ActionSpec(_CLIP, tr_noop("Follow the selected boxes"), ("Shift+T",))

    @property
    def shortcut_text(self) -> str:
        native_texts = (
            QKeySequence(key).toString(QKeySequence.SequenceFormat.NativeText)
            for key in self.value.keys
        )
        return self.value.key_range_text or ", ".join(dict.fromkeys(native_texts))


MOUSE_GESTURES = (
    (tr_noop("Draw a box"), tr_noop("Drag")),
    (tr_noop("Move or resize"), tr_noop("Click, then drag")),
    (tr_noop("Select many"), tr_noop("Shift+drag or click")),
    (tr_noop("Zoom"), tr_noop("Wheel")),
    (tr_noop("Pan"), tr_noop("Right or Space+drag")),
)


def bind_actions(
    widget: QWidget, callbacks: Mapping[ActionId, Callable[..., object]]
) -> dict[ActionId, QAction]:
    """Create the actions in `callbacks`, with shortcuts active while `widget` has the focus.

    An action with a `key_range_text` passes the index of the pressed key to its callback.
    """
    actions = {}
    for action_id, callback in callbacks.items():
        spec: ActionSpec = action_id.value
        variants = (
            [((key,), (index,)) for index, key in enumerate(spec.keys)]
            if spec.key_range_text
            else [(spec.keys, ())]
        )
        for keys, arguments in variants:
            action = actions[action_id] = QAction(tr(spec.text), widget)
            action.setShortcuts([QKeySequence(key) for key in keys])
            if not widget.inherits("QMainWindow"):
                action.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
            action.setCheckable(spec.checkable)
            action.setToolTip(f"{tr(spec.text)}  ({action_id.shortcut_text})" if keys else "")
            if spec.icon:
                action.setIcon(load_icon(spec.icon))
                action.setIconVisibleInMenu(False)
            action.triggered.connect(lambda _=False, call=callback, args=arguments: call(*args))
            widget.addAction(action)
    return actions
