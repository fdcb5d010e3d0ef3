"""The import preview dialog. Nothing is written until the user confirms."""

import os
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSize, Signal
from PySide6.QtWidgets import QPlainTextEdit, QProgressBar, QTreeWidgetItem, QWidget

from app.domain.datasets import ImageRecord, ImportOptions, Question
from app.formats.common.layout_resolution import NO_BOXES
from app.services.exchange import dataset_import
from app.services.exchange.preview import ImportPreview, collect_notes
from app.state.session import Session
from app.ui.common import dialogs
from app.ui.common import widgets as w
from app.ui.common.colors import get_class_colors
from app.ui.common.states import get_split_names
from app.ui.common.theme import make_swatch
from app.ui.data.import_preview_grid import ImportPreviewGrid
from app.ui.data.import_questions import ColumnChooser, QuestionRows
from app.ui.shell import Shell
from app.workers.jobs import Job, LatestJobRunner
from yolocore.language import tr, tr_n


class ImportDialog(dialogs.FormDialog):
    """Previews a source, prompts for ambiguous options, and imports it."""

    clips_discovered = Signal(list)  # the source's video paths, emitted after the import

    def __init__(self, shell: Shell, session: Session, source: Path, parent: QWidget) -> None:
        self.summary = w.make_label(role="heading", wrap=True)
        self._progress_bar = w.set_accessible_name(
            QProgressBar(textVisible=False, maximum=0), tr("Progress")
        )
        self._classes = w.make_table(tr("Classes"), [tr("Class"), tr("Boxes")])
        self.preview_grid = ImportPreviewGrid(shell.jobs, self._set_option)
        self.questions = QuestionRows(self._set_option)
        self.columns = ColumnChooser(self._set_columns)
        self.problems = w.set_accessible_name(
            QPlainTextEdit(readOnly=True), tr("Notes and problems")
        )
        self.format: w.ComboBox[str | None] = w.ComboBox(
            tr("Format"), {None: ""}, lambda: self._set_option("format", self.format.value)
        )
        self.format.setMinimumContentsLength(16)
        self.mark_empty, self.replace_labels = w.make_check_box(""), w.make_check_box("")
        self._locate_images_button = w.make_button(
            tr("The images are elsewhere…"), self._prompt_image_directory
        )
        self._columns_button = w.make_button(tr("Columns…"), self._show_column_chooser)
        content = w.make_column(
            w.make_row(
                (self.summary, 1), self._locate_images_button, self._columns_button, self.format
            ),
            self._progress_bar,
            *(self.questions, self.columns),
            (w.make_row((self._classes, 1), (self.preview_grid, 5)), 1),
            *(self.problems, self.mark_empty, self.replace_labels),
        )
        super().__init__(parent, tr("Import {name}", name=source.name), content, tr("Import"))
        self._shell, self._session, self._source = shell, session, source
        self._runner = LatestJobRunner(shell.jobs)
        self._options = ImportOptions()
        self._last_answered_option = ""
        self._preview: ImportPreview | None = None
        self._commit_job: Job | None = None
        for widget in (self.format, self._columns_button, self.questions, self.columns):
            widget.hide()
        self.resize(QSize(1200, 720).boundedTo(self.screen().availableSize() - QSize(40, 60)))
        self._load_preview()

    def accept(self) -> None:
        preview, project = self._preview, self._session.project
        if preview and not self._commit_job:
            commit_options = {
                "mark_empty": self.mark_empty.isChecked(),
                "replace_labels": self.replace_labels.isChecked(),
            }
            self.confirm_button.setEnabled(False)
            self._commit_job = self._submit_job(
                lambda job: dataset_import.commit_import(
                    project, preview, progress=job.progress, **commit_options
                ),
                self._on_committed,
            )

    def reject(self) -> None:
        if self._commit_job:
            self._commit_job.stop()  # it commits or rolls back, and reports the outcome
            return
        self._runner.cancel()
        if self._preview:
            self._preview.discard()
        super().reject()

    def done(self, result: int) -> None:
        self._shell.jobs.abandon(self.preview_grid.thumbnails)
        super().done(result)

    def _submit_job(self, task: Callable[[Job], Any], on_done: Callable[[Any], None]) -> Job:
        def on_end() -> None:
            self._commit_job = None
            self._progress_bar.hide()
            self.confirm_button.setEnabled(
                self._preview is not None and _is_fully_answered(self._preview)
            )

        self._progress_bar.show()
        job = self._runner.submit(task, on_done, on_error=self._on_error, on_end=on_end)
        job.progress_changed.connect(self._show_progress)
        return job

    def _load_preview(self) -> None:
        self._clear_preview(tr("Reading…"))
        project, source, options = self._session.project, self._source, self._options
        self._submit_job(
            lambda job: dataset_import.preview_import(project, source, options, job.progress),
            self._show_preview,
        )

    def _clear_preview(self, message: str) -> None:
        """Discard the preview and show `message`. The questions stay editable."""
        if self._preview:
            self._preview.discard()
        self._preview = None
        self.summary.setText(message)
        self.confirm_button.setEnabled(False)
        for widget in (
            self.problems,
            self.mark_empty,
            self.replace_labels,
            self._locate_images_button,
        ):
            widget.hide()

    def _set_option(self, option: str, value: Any) -> None:
        if not self._commit_job:
            self._last_answered_option = option
            self._options = replace(self._options, **{option: value})
            self._load_preview()

    def _set_columns(self, roles: list[str]) -> None:
        if self._commit_job:
            return
        self._options = replace(self._options, columns=roles, layout=None)
        if roles:
            self._load_preview()
        else:
            self._runner.cancel()
            self._progress_bar.hide()
            self._clear_preview(
                tr("Choose the columns of the image and of the box's four numbers.")
            )

    def _show_column_chooser(self) -> None:
        self.columns.show()
        self._columns_button.hide()

    def _prompt_image_directory(self) -> None:
        dialogs.prompt_directory(
            self,
            tr("Where are the images?"),
            lambda directory: self._set_option("images", directory),
        )

    def _show_progress(self) -> None:
        job = self.sender()
        if isinstance(job, Job):
            self._progress_bar.setRange(0, job.last_progress.total)
            self._progress_bar.setValue(job.last_progress.done)

    def _on_error(self, message: str) -> None:
        self._preview = None
        self._clear_preview(message)
        self._locate_images_button.show()

    def _show_preview(self, preview: ImportPreview) -> None:
        self._preview = preview
        self.summary.setText(_format_summary(preview))
        self._show_formats(preview)
        colors = dict(
            zip(preview.classes, get_class_colors(preview.classes, self._session), strict=True)
        )
        self._classes.clear()
        for name, color in colors.items():
            item = QTreeWidgetItem(self._classes, [name, f"{preview.boxes[name]:,}"])
            item.setIcon(0, make_swatch(color))
        self._show_questions(preview, colors)
        report = [*collect_notes(preview), dialogs.format_problems(preview.problems)]
        directory = preview.source if preview.source.is_dir() else preview.source.parent
        path_prefix = f"{directory}{os.sep}"  # removed, or every message would wrap
        self.problems.setPlainText("\n".join(filter(None, report)).replace(path_prefix, ""))
        line_count = min(4, 1 + self.problems.blockCount())  # one more, for a line that wraps
        self.problems.setFixedHeight(line_count * self.fontMetrics().lineSpacing() + 12)
        self.problems.setVisible(any(report))
        self._locate_images_button.setVisible(preview.has_missing_images)
        self._show_commit_options(preview)
        self.confirm_button.setEnabled(_is_fully_answered(preview))

    def _show_formats(self, preview: ImportPreview) -> None:
        formats = [*preview.formats, *preview.other_formats]
        titles: dict[str | None, str] = {None: tr("All formats")} if len(formats) > 1 else {}
        self.format.set_options(
            titles | {label_format.name: label_format.title for label_format in formats}
            or {None: ""}
        )
        self.format.set_value(self._options.format)
        self.format.setVisible(bool(formats))

    def _show_questions(self, preview: ImportPreview, colors: dict[str, str]) -> None:
        by_option: dict[str, Question] = {}
        for question in sorted(preview.questions, key=lambda question: question.is_resolved):
            by_option.setdefault(question.option, question)
        self.questions.set_questions(list(by_option.values()))
        # An ignored label file must not hide the boxes of the rest of the dataset.
        has_ignored_file = bool(preview.boxes) and any(
            question.selected == NO_BOXES for question in by_option.values()
        )
        with_samples = [
            question
            for question in by_option.values()
            if any(reading.samples for reading in question.interpretations)
            and not (has_ignored_file and question.selected == NO_BOXES)
        ]
        previewed_question = min(
            with_samples,
            key=lambda question: (
                question.is_resolved,
                question.option != self._last_answered_option,
            ),
            default=None,
        )
        self.preview_grid.show_preview(preview, previewed_question, colors)
        if preview.columns:
            self.columns.set_columns(preview.columns)
        is_open = self.columns.isVisibleTo(self) or "columns" in by_option
        self.columns.setVisible(
            bool(
                preview.columns
                and (is_open or (preview.columns.is_inferred and not has_ignored_file))
            )
        )
        self._columns_button.setVisible(
            bool(preview.columns) and not self.columns.isVisibleTo(self)
        )

    def _show_commit_options(self, preview: ImportPreview) -> None:
        self.mark_empty.setText(
            tr_n(
                "The {count:,} image without labels holds nothing: train on it as background",
                "The {count:,} images without labels hold nothing: train on them as background",
                preview.maybe_empty_count,
            )
        )
        self.replace_labels.setText(
            tr_n(
                "Replace the labels of {count:,} image that has other labels here",
                "Replace the labels of {count:,} images that have other labels here",
                len(preview.conflicts),
            )
        )
        for check_box, count in (
            (self.mark_empty, preview.maybe_empty_count),
            (self.replace_labels, len(preview.conflicts)),
        ):
            check_box.setVisible(bool(count))
            check_box.setChecked(check_box.isChecked() and bool(count))

    def _on_committed(self, records: list[ImageRecord]) -> None:
        if records:
            self._session.history.stack.clear()  # the undo history refers to the previous labels
        box_count = sum(len(record.boxes) for record in records)
        self._shell.notice.emit(
            tr("Imported {counts}.", counts=_format_counts(len(records), box_count))
        )
        if self._preview and self._preview.clips:
            self.clips_discovered.emit(self._preview.clips)
        super().accept()


def _is_fully_answered(preview: ImportPreview) -> bool:
    """Return whether every question in `preview` has a selected answer."""
    return all(question.selected for question in preview.questions)


def _format_summary(preview: ImportPreview) -> str:
    split_counts = Counter(record.split for record in preview.records)
    parts = [
        f"{name} {split_counts[split]:,}"
        for split, name in get_split_names().items()
        if split_counts[split]
    ]
    if unread_count := len(preview.unread):
        parts.append(tr_n("{count:,} file not read", "{count:,} files not read", unread_count))
    return "  ·  ".join([_format_counts(len(preview.records), preview.boxes.total()), *parts])


def _format_counts(image_count: int, box_count: int) -> str:
    return tr(
        "{images} and {boxes}",
        images=tr_n("{count:,} image", "{count:,} images", image_count),
        boxes=tr_n("{count:,} box", "{count:,} boxes", box_count),
    )
