"""The menu bar and the global actions."""

import functools
import itertools
from collections.abc import Callable, Mapping
from typing import cast

from PySide6.QtCore import QObject
from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QApplication, QMainWindow, QMenu

from app.state.session import Session
from app.ui.actions import ActionId, bind_actions
from app.ui.common.theme import apply_theme
from app.ui.shell import Shell
from yolocore.language import tr

_OPEN_ACTIONS = (ActionId.NEW_PROJECT, ActionId.OPEN_PROJECT, ActionId.OPEN_CLIP)
_PROJECT_ACTION_GROUPS = (
    (ActionId.ADD_DIRECTORY, ActionId.IMPORT, ActionId.EXPORT),
    (ActionId.PACK, ActionId.MERGE),
    (ActionId.RESTORE, ActionId.CLOSE_PROJECT),
)


class MenuController(QObject):
    def __init__(
        self, window: QMainWindow, shell: Shell, callbacks: Mapping[ActionId, Callable[..., object]]
    ) -> None:
        super().__init__(window)
        self._menu_bar, self._shell = window.menuBar(), shell
        undo_callbacks = {
            ActionId.UNDO: shell.history.undo,
            ActionId.REDO: shell.history.redo,
        }
        shell.actions = self._actions = bind_actions(window, {**callbacks, **undo_callbacks})
        self._add_menu(tr("&File"), _OPEN_ACTIONS, *_PROJECT_ACTION_GROUPS, (ActionId.QUIT,))
        self._add_menu(tr("&Edit"), (ActionId.UNDO, ActionId.REDO))
        view_menu = self._add_menu(tr("&View"))
        system_option = {"system": tr("As the system")}
        self._add_setting_actions(
            view_menu.addMenu(tr("Theme")),
            "theme",
            system_option | {"light": tr("Light"), "dark": tr("Dark")},
        )
        self._add_setting_actions(
            view_menu.addMenu(tr("Language")),
            "language",
            system_option | {"en": "English", "zh_CN": "简体中文"},
        )
        self._add_menu(tr("&Help"), (ActionId.MANUAL, ActionId.SHORTCUTS, ActionId.ABOUT))
        shell.history.stack.indexChanged.connect(self._update_undo_actions)

    def set_session(self, session: Session | None) -> None:
        for action_id in itertools.chain(*_PROJECT_ACTION_GROUPS):
            self._actions[action_id].setEnabled(session is not None)
        self._update_undo_actions()

    def _update_undo_actions(self) -> None:
        stack = self._shell.history.stack
        undo, redo = self._actions[ActionId.UNDO], self._actions[ActionId.REDO]
        undo.setEnabled(stack.canUndo())
        redo.setEnabled(stack.canRedo())
        undo.setText(tr("Undo {edit}", edit=stack.undoText()).strip())
        redo.setText(tr("Redo {edit}", edit=stack.redoText()).strip())

    def _add_menu(self, title: str, *groups: tuple[ActionId, ...]) -> QMenu:
        menu = self._menu_bar.addMenu(title)
        for group in groups:
            menu.addActions([self._actions[action_id] for action_id in group])
            menu.addSeparator()
        return menu

    def _add_setting_actions(self, menu: QMenu, key: str, options: dict[str, str]) -> None:
        group = QActionGroup(menu)
        for value, text in options.items():
            action = group.addAction(menu.addAction(text))
            action.setCheckable(True)
            action.setChecked(value == self._shell.settings.get(key, "system"))
            action.triggered.connect(functools.partial(self._apply_setting, key, value))

    def _apply_setting(self, key: str, value: str, *_: object) -> None:
        self._shell.settings.set(key, value)
        if key == "theme":
            apply_theme(cast(QApplication, QApplication.instance()), value)
        else:
            self._shell.notice.emit(tr("The language changes when Boxwright is next started."))
