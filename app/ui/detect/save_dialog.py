"""The dialog that selects the output files and their directory."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QLineEdit, QWidget

from app.domain.measurement import ReportOptions
from app.formats.registry import FORMATS
from app.services.exchange.dataset_export import WRITERS
from app.services.reporting.sinks import SinkOptions
from app.state.settings import Settings
from app.ui.common import dialogs
from app.ui.common import widgets as w
from app.ui.detect.pdf import write_pdf
from yolocore.language import tr


class FileChoices(QWidget):
    """The files that can be saved from any source."""

    def __init__(self, annotated_text: str) -> None:
        super().__init__()
        self.annotated = w.make_check_box(annotated_text, checked=True)
        self.tables = w.make_check_box(
            tr("Tables of boxes and counts, as CSV and JSON"), checked=True
        )
        self.crops = w.make_check_box(tr("A crop of each box"))
        formats: dict[str | None, str] = {
            None: tr("No label files"),
            **{name: FORMATS[name].title for name in WRITERS},
        }
        self.labels = w.ComboBox(tr("Label files"), formats)
        self.setLayout(w.make_column(self.annotated, self.tables, self.crops, self.labels))

    @property
    def value(self) -> SinkOptions:
        return SinkOptions(
            self.annotated.isChecked(),
            self.tables.isChecked(),
            self.crops.isChecked(),
            self.labels.value,
        )


class ReportFields(QWidget):
    """The title, author and notes of a report. The author is remembered."""

    def __init__(self, settings: Settings, title: str) -> None:
        super().__init__()
        self._settings = settings
        self.title, self.author, self.notes = (
            w.set_accessible_name(QLineEdit(text, placeholderText=name), name)
            for name, text in (
                (tr("Title"), title),
                (tr("Author"), settings.get("author", "")),
                (tr("Notes"), ""),
            )
        )
        self.setLayout(w.make_column(w.make_row(self.title, self.author, gap=4), self.notes, gap=4))

    def take_options(self) -> ReportOptions:
        self._settings.set("author", self.author.text())
        return ReportOptions(self.title.text(), self.author.text(), self.notes.text(), write_pdf)


def prompt_save_options(
    parent: QWidget,
    scope: str,
    on_accepted: Callable[[Path, SinkOptions, ReportOptions], object],
    source_path: Path | None,
    fields: ReportFields | None = None,
) -> None:
    files = FileChoices(tr("Pictures or a video, with the boxes drawn"))
    scope_label = w.make_label(scope, "muted", wrap=True)
    content = w.make_column(*filter(None, [fields]), scope_label, files)
    form = dialogs.FormDialog(parent, tr("Save results"), content, tr("Choose where…"))

    def prompt_directory() -> None:
        options = files.value, fields.take_options() if fields else ReportOptions()
        dialogs.prompt_directory(
            parent, tr("Save into"), lambda path: on_accepted(path, *options), source_path
        )

    form.accepted.connect(prompt_directory)
    dialogs.open_dialog(form)


def find_openable_files(directory: Path) -> dict[str, Path]:
    """Return the files in `directory` that get an Open button, by that button's title."""
    patterns = {
        tr("Open the spreadsheet"): "results.xlsx",
        tr("Open the report"): "report.html",
        tr("Play the video"): "*.mp4",
    }
    return {title: path for title, pattern in patterns.items() for path in directory.glob(pattern)}
