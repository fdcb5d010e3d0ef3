"""The menu that changes a class: rename, recolor, hide, reorder, merge and delete."""

import functools
from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QColorDialog, QDialog, QInputDialog, QMenu, QWidget

from app.domain.labels import LabelClass
from app.services.labelling import class_edits
from app.state.session import Session
from app.ui.commands.bulk import apply_bulk_edit
from app.ui.common import dialogs
from app.ui.common.widgets import add_menu_entries
from app.ui.shell import Shell
from yolocore.language import tr, tr_n


class ClassMenu(QMenu):
    hidden_changed = Signal(object)  # the ids of the classes that the canvas leaves out

    def __init__(
        self,
        shell: Shell,
        session: Session,
        get_current: Callable[[], LabelClass | None],
        panel: QWidget,
    ) -> None:
        super().__init__()
        self.hidden: set[int] = set()
        self._shell, self._session, self._panel = shell, session, panel
        self._get_current = get_current
        self.aboutToShow.connect(self._fill_entries)

    def set_hidden(self, class_ids: set[int]) -> None:
        if class_ids != self.hidden:
            self.hidden = class_ids
            self.hidden_changed.emit(class_ids)

    def prompt_name(self, label_class: LabelClass, title: str, prompt: str) -> QDialog:
        session = self._session

        def rename_class(name: str) -> None:
            if name != label_class.name:
                session.apply_edit(
                    lambda: class_edits.rename_class(session.store, label_class.id, name)
                )

        dialogs.prompt_text(self._panel, title, prompt, rename_class, label_class.name)
        return self._panel.findChildren(QInputDialog)[-1]

    def rename_current(self) -> None:
        if current := self._get_current():
            self.prompt_name(current, tr("Rename"), tr("Name of the class"))

    def _fill_entries(self) -> None:
        session, current = self._session, self._get_current()
        self.clear()
        if current is None:
            self.addAction(tr("Type a name to make a class")).setEnabled(False)
            return
        hide = tr("Show") if current.id in self.hidden else tr("Hide")
        entries = [
            (tr("Rename…"), self.rename_current),
            (tr("Colour…"), lambda: self._prompt_color(current)),
            (hide, lambda: self.set_hidden(self.hidden ^ {current.id})),
            (tr("Move up"), lambda: self._move_class(current.id, -1)),
            (tr("Move down"), lambda: self._move_class(current.id, 1)),
        ]
        add_menu_entries(self, entries)
        self.addSeparator()
        count = session.store.count_class_boxes(current.id)
        others = [other for other in session.classes.values() if other is not current]
        merge = self.addMenu(tr("Merge into"))
        merge.setEnabled(bool(others))
        merge_into = functools.partial(self._merge_class, current, count)
        add_menu_entries(merge, ((c.name, functools.partial(merge_into, c)) for c in others))
        delete = tr_n("Delete, with its {count:,} box", "Delete, with its {count:,} boxes", count)
        add_menu_entries(self, [(delete, lambda: self._delete_class(current, count))])

    def _prompt_color(self, label_class: LabelClass) -> None:
        dialog = QColorDialog(QColor(label_class.color), self._panel)
        dialog.colorSelected.connect(
            lambda color: self._session.apply_edit(
                class_edits.recolor_class(label_class.id, color.name())
            )
        )
        dialogs.open_dialog(dialog)

    def _move_class(self, class_id: int, offset: int) -> None:
        ids = list(self._session.classes)
        index = ids.index(class_id)
        ids.insert(max(0, index + offset), ids.pop(index))
        self._session.apply_edit(class_edits.reorder_classes(ids))

    def _merge_class(self, merged: LabelClass, count: int, target: LabelClass) -> None:
        message = tr_n(
            "Merged “{name}” and its {count:,} box into “{into}”. Undo takes it back.",
            "Merged “{name}” and its {count:,} boxes into “{into}”. Undo takes it back.",
            count,
            name=merged.name,
            into=target.name,
        )
        edit = class_edits.merge_classes(self._session.store, merged.id, target.id)
        apply_bulk_edit(self._shell, self._session, edit, count, self._panel, message)

    def _delete_class(self, deleted: LabelClass, count: int) -> None:
        message = tr_n(
            "Deleted “{name}” and its {count:,} box. Undo takes it back.",
            "Deleted “{name}” and its {count:,} boxes. Undo takes it back.",
            count,
            name=deleted.name,
        )
        edit = class_edits.delete_class(self._session.store, deleted.id)
        apply_bulk_edit(self._shell, self._session, edit, count, self._panel, message)
