"""The dialog that selects a batch's outputs, and the job that saves them."""

import functools
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QLocale
from PySide6.QtWidgets import QCheckBox, QLayout, QWidget

from app.domain.datasets import Problem
from app.domain.file_names import sanitize_name
from app.domain.results import DetectionFilter
from app.services.analysis.counts import CountSummary, summarize_counts
from app.services.inference.batch import ImageBatch
from app.services.reporting import messages
from app.services.reporting.image_export import ExportOptions, compute_sorted_bytes, export_images
from app.services.reporting.output_directory import OutputDirectory
from app.services.system.paths import find_unused_path
from app.ui.common import dialogs
from app.ui.common import widgets as w
from app.ui.detect.save_dialog import FileChoices, ReportFields, find_openable_files
from app.ui.shell import Shell
from app.workers.jobs import Job
from yolocore.language import tr, tr_n

_MAX_ANNOTATED_BY_DEFAULT = 20  # images


class SaveForm(dialogs.FormDialog):
    def __init__(
        self,
        shell: Shell,
        parent: QWidget,
        batch: ImageBatch,
        summary: CountSummary,
        options: ExportOptions,
    ) -> None:
        self._shell, self._owner, self._summary, self._options = shell, parent, summary, options
        self._batch = batch
        self.spreadsheets = w.make_check_box(tr("A spreadsheet"), checked=True)
        self.report = w.make_check_box(tr("A report"), checked=True)
        self.fields = ReportFields(shell.settings, summary.table.title)
        self.report.toggled.connect(self.fields.setEnabled)
        self.sort = w.make_check_box(tr("Copies of the photos, sorted by class"))
        self.files = FileChoices(tr("Pictures with the boxes drawn"))
        self.files.tables.setChecked(False)  # they are for programs, and repeat the spreadsheet
        self.files.annotated.setChecked(summary.image_count <= _MAX_ANNOTATED_BY_DEFAULT)
        size = QLocale().formattedDataSize(
            compute_sorted_bytes(summary), 0, QLocale.DataSizeFormat.DataSizeSIFormat
        )
        warning = w.make_label(role="warning", wrap=True)
        content = w.make_column(
            warning,
            _add_help(self.spreadsheets, tr("A row for each photo, for Excel and as CSV.")),
            _add_help(self.report, tr("Totals, charts and examples, as a web page and as a PDF.")),
            w.make_row(21, (self.fields, 1), gap=0),
            _add_help(
                self.sort, tr("They take {size}. Your photos stay where they are.", size=size)
            ),
            4,
            w.make_label(tr("More files"), "heading"),
            self.files,
        )
        super().__init__(parent, tr("Save results"), content, tr("Choose where…"))
        w.show_text(warning, " ".join(messages.describe_omitted_images(summary)))
        self.accepted.connect(self._prompt_directory)

    def _prompt_directory(self) -> None:
        options = replace(
            self._options,
            spreadsheets=self.spreadsheets.isChecked(),
            report=self.report.isChecked(),
            sort=self.sort.isChecked(),
            files=self.files.value,
            report_options=self.fields.take_options(),
        )
        save = functools.partial(
            _save_results, self._shell, self._owner, self._batch, self._summary.filter, options
        )
        dialogs.prompt_directory(self._owner, tr("Save into"), save, self._batch.root)


def _save_results(
    shell: Shell,
    owner: QWidget,
    batch: ImageBatch,
    detection_filter: DetectionFilter,
    options: ExportOptions,
    parent_directory: Path,
) -> None:
    table = batch.take_snapshot()
    output = find_unused_path(
        parent_directory / sanitize_name(tr("{name} results", name=table.title))
    )

    def run_export(job: Job) -> tuple[CountSummary, list[Problem]]:
        summary = summarize_counts(table, detection_filter, job.progress)
        return summary, export_images(summary, OutputDirectory(output), options, job.progress)

    def on_saved(saved: tuple[CountSummary, list[Problem]]) -> None:
        summary, problems = saved
        lines = [
            tr_n(
                "The results of {count:,} photo are in {path}.",
                "The results of {count:,} photos are in {path}.",
                summary.image_count,
                path=output,
            ),
            *messages.describe_omitted_images(summary),
        ]
        if problems:
            lines.append(
                tr_n(
                    "{count:,} photo could not be read again, so it has no copy or picture.",
                    "{count:,} photos could not be read again, so they have no copies or pictures.",
                    len(problems),
                )
            )
        details = dialogs.format_problems([*table.problems.values(), *problems])
        dialogs.show_saved(owner, "\n".join(lines), output, details, find_openable_files(output))

    shell.jobs.start(owner, run_export, on_saved, title=tr("Saving"))


def _add_help(box: QCheckBox, text: str) -> QLayout:
    return w.make_column(
        box, w.make_row(21, (w.make_label(text, "muted", wrap=True), 1), gap=0), gap=0
    )
