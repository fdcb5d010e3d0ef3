"""Non-blocking message, input and file dialogs. Results are passed to callbacks."""

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QDialog, QFileDialog, QInputDialog, QLayout, QMessageBox, QWidget

from app.domain.datasets import Problem
from app.ui.common.widgets import (
    STRETCH,
    escape_mnemonics,
    make_button,
    make_column,
    make_label,
    make_row,
)
from yolocore.language import tr

_MAX_LISTED_PROBLEMS = 2000


def open_dialog(dialog: QDialog) -> None:
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.open()


def show_message(
    parent: QWidget | None,
    text: str,
    details: str = "",
    choices: Mapping[str, Callable[[], object]] | None = None,
) -> None:
    """Show `text`. `choices` maps button titles to callbacks, and replaces OK with Cancel."""
    close_button = QMessageBox.StandardButton.Cancel if choices else QMessageBox.StandardButton.Ok
    _open_message_box(parent, text, details, choices or {}, close_button)


def confirm_destructive(
    parent: QWidget, text: str, confirm_text: str, on_confirm: Callable[[], object]
) -> None:
    """Ask before a destructive action. Cancel is the default, in case of an accidental Enter."""
    cancel = QMessageBox.StandardButton.Cancel
    _open_message_box(parent, text, "", {confirm_text: on_confirm}, cancel, is_default=True)


def show_saved(
    parent: QWidget,
    text: str,
    saved_path: Path,
    details: str = "",
    files: Mapping[str, Path] | None = None,
) -> None:
    """Report that `saved_path` was written, with a button that opens its directory.

    `files` maps the titles of more buttons to files, which open in their default application.
    """
    targets = {
        **(files or {}),
        tr("Open the folder"): saved_path if saved_path.is_dir() else saved_path.parent,
    }
    choices = {title: functools.partial(open_in_desktop, path) for title, path in targets.items()}
    _open_message_box(parent, text, details, choices, QMessageBox.StandardButton.Ok)


def open_in_desktop(path: Path) -> None:
    """Open a directory in the file manager, or a file in its default application."""
    QDesktopServices.openUrl(QUrl.fromLocalFile(path.absolute()))


def _open_message_box(
    parent: QWidget | None,
    text: str,
    details: str,
    choices: Mapping[str, Callable[[], object]],
    standard_button: QMessageBox.StandardButton,
    is_default: bool = False,
) -> None:
    box = QMessageBox(parent)
    box.setWindowTitle("Boxwright")
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    box.setText(text)
    box.setDetailedText(details)
    for title, callback in choices.items():
        choice_button = box.addButton(escape_mnemonics(title), QMessageBox.ButtonRole.AcceptRole)
        choice_button.clicked.connect(lambda _=False, call=callback: call())
    close_button = box.addButton(standard_button)
    box.setEscapeButton(close_button)
    if is_default:
        box.setDefaultButton(close_button)
    open_dialog(box)


def format_problems(problems: Sequence[Problem]) -> str:
    lines = list(map(str, problems[:_MAX_LISTED_PROBLEMS]))
    if omitted_count := len(problems) - len(lines):
        lines.append(tr("… and {count:,} more.", count=omitted_count))
    return "\n".join(lines)


def prompt_text(
    parent: QWidget, title: str, prompt: str, on_answer: Callable[[str], object], text: str = ""
) -> None:
    """Prompt for a line of text. `prompt` must not contain user data: Qt may parse it as HTML."""
    dialog = QInputDialog(parent)
    dialog.setWindowTitle(title)
    dialog.setLabelText(prompt)
    dialog.setTextValue(text)
    dialog.textValueSelected.connect(on_answer)
    open_dialog(dialog)


class FormDialog(QDialog):
    """A dialog with a title, some content, and a row of buttons."""

    def __init__(self, parent: QWidget, title: str, content: QLayout, confirm_text: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.confirm_button = make_button(confirm_text, self.accept, role="primary")
        self.confirm_button.setDefault(True)
        self.cancel_button = make_button(tr("Cancel"), self.reject)
        buttons = make_row(STRETCH, self.cancel_button, self.confirm_button)
        layout = make_column(
            make_label(title, "title"), (content, 1), 6, buttons, margin=20, gap=10
        )
        layout.addStrut(420)
        self.setLayout(layout)


def prompt_directory(
    parent: QWidget, title: str, on_selected: Callable[[Path], object], near: Path | None = None
) -> None:
    """The dialog opens in the directory that holds `near`."""
    dialog = QFileDialog(parent, title, str(near.absolute().parent) if near else "")
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    _open_file_dialog(dialog, lambda paths: on_selected(paths[0]))


def prompt_file(
    parent: QWidget,
    title: str,
    name_filter: str,
    on_selected: Callable[[Path], object],
    directory: Path | None = None,
) -> None:
    dialog = QFileDialog(parent, title, str(directory or ""), name_filter)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    _open_file_dialog(dialog, lambda paths: on_selected(paths[0]))


def prompt_files(
    parent: QWidget, title: str, name_filter: str, on_selected: Callable[[list[Path]], object]
) -> None:
    dialog = QFileDialog(parent, title, filter=name_filter)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
    _open_file_dialog(dialog, on_selected)


def prompt_destination(
    parent: QWidget, title: str, default_path: Path, on_selected: Callable[[Path], object]
) -> None:
    dialog = QFileDialog(parent, title, str(default_path), f"*{default_path.suffix}")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(default_path.suffix)
    _open_file_dialog(dialog, lambda paths: on_selected(paths[0]))


def make_name_filter(type_name: str, suffixes: Iterable[str]) -> str:
    wildcards = " ".join(f"*{suffix}" for suffix in sorted(suffixes))
    return f"{type_name} ({wildcards});;{tr('All files')} (*)"


def _open_file_dialog(dialog: QFileDialog, on_selected: Callable[[list[Path]], object]) -> None:
    dialog.accepted.connect(lambda: on_selected([Path(path) for path in dialog.selectedFiles()]))
    open_dialog(dialog)
