"""A batch of images on the Detect page: its results and their actions."""

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QApplication, QStackedWidget, QWidget

from app.domain.labels import Corners
from app.domain.results import Provenance
from app.services.analysis.counts import CountSummary
from app.services.inference.sources import ImageFiles
from app.services.reporting.image_export import ExportOptions
from app.state.batch_controller import BatchController
from app.state.measure_controller import MeasureController
from app.ui.actions import ActionId, bind_actions
from app.ui.common import dialogs
from app.ui.common import widgets as w
from app.ui.common.colors import get_class_colors
from app.ui.detect.filter_panel import FilterPanel
from app.ui.detect.images import to_project
from app.ui.detect.images.browser import ResultBrowser
from app.ui.detect.images.header import BatchHeader
from app.ui.detect.images.save_form import SaveForm
from app.ui.detect.images.viewer import ResultViewer
from app.ui.detect.model_panel import ModelPanel
from app.ui.shell import OpenProject, Shell
from yolocore.boxes import Ints
from yolocore.language import tr, tr_n


class BatchView(QWidget):
    def __init__(self, shell: Shell, project: OpenProject | None, model: ModelPanel) -> None:
        super().__init__()
        self._shell, self._model = shell, model
        self._session = project.session if project else None
        self._colors: list[str] = []
        self._model_name = ""  # of the batch, which may be older than the choice
        self._is_outdated = False
        self.results = results = BatchController(shell.jobs, shell.history, self._session, self)
        self.measure = MeasureController(shell.jobs, results)
        self.measure.failed.connect(shell.jobs.failed)
        self.header, self.browser = BatchHeader(results), ResultBrowser(shell, self.measure)
        self.viewer = ResultViewer(shell, results, project is not None)
        self.filter_panel = FilterPanel()
        self.message = w.make_label(role="muted", wrap=True, centered=True)
        self.watch = w.make_check_box(
            tr("Watch for new photos"),
            help_text=tr("Photos that arrive in this folder are counted as they come."),
        )
        self.sample_button = w.make_button(tr("Check a sample"), self._check_sample, "review")
        self.add_button = w.make_button(tr("Add to the project"), self._add_checked, "import")
        self.save_button = w.make_button(
            tr("Save results…"), self._prompt_save, "export", "primary"
        )
        self._sample_note = w.make_label(role="muted", wrap=True)
        self._lay_out()
        bind_actions(
            self.browser, dict.fromkeys((ActionId.PREVIOUS, ActionId.NEXT), self._open_first)
        )
        model.changed.connect(self._on_model_changed)
        results.opened.connect(self._on_batch_opened)
        results.counted.connect(self._show_summary)
        results.state_changed.connect(self._update_controls)
        results.failed.connect(self._show_message)
        results.labels_invalidated.connect(
            self._refresh_labels_if_visible, Qt.ConnectionType.QueuedConnection
        )
        self.filter_panel.changed.connect(self._apply_filter)
        self.watch.toggled.connect(self._set_watching)
        self.browser.opened.connect(self._open_image)
        self.viewer.closed.connect(self._close_image)
        self.viewer.sample_checked.connect(self._finish_sample)
        self.viewer.send_requested.connect(self._send_image)

    def open_source(self, source: ImageFiles) -> None:
        if choice := self._model.predictor_choice:
            self._show_loading()
            self.results.open_source(source, choice)

    def showEvent(self, event: QShowEvent) -> None:
        if self._is_outdated:
            self._on_model_changed()
        else:
            self.results.refresh_labels()

    def _refresh_labels_if_visible(self) -> None:
        if self.isVisible():
            self.results.refresh_labels()

    def _lay_out(self) -> None:
        self._overview = w.make_frame(
            w.make_column(self.header, (self.browser, 1), margin=12, gap=2)
        )
        self._overview.setFocusProxy(self.browser.tabs)
        self._pages = QStackedWidget()
        for page in (self.message, self._overview, self.viewer):
            self._pages.addWidget(page)
        self.message.setMargin(40)
        below = (self._sample_note, self.sample_button, self.add_button, self.save_button)
        self._side_panel = w.make_frame(
            w.make_column((self.filter_panel, 1), self.watch, 4, *below, margin=12, gap=6), "panel"
        )
        self._side_panel.setFixedWidth(250)
        self.setLayout(w.make_row((self._pages, 1), self._side_panel, gap=1))
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

    def _show_loading(self) -> None:
        self._is_outdated, self._model_name = False, self._model.name
        self.viewer.clear()
        self._show_message(tr("Loading the model…"))

    def _on_model_changed(self) -> None:
        """Reopen the batch with the selected model, deferring that while the view is hidden."""
        self._is_outdated = self.results.source is not None
        if self._is_outdated and self.isVisible() and (choice := self._model.predictor_choice):
            self._show_loading()
            self.results.reopen_source(choice)

    def _show_message(self, message: str) -> None:
        self.message.setText(message)
        self._show_page(self.message)
        self._side_panel.hide()

    def _show_page(self, page: QWidget) -> None:
        takes_focus = self.isVisible() and not QApplication.activeModalWidget()
        self._pages.setCurrentWidget(page)
        self.setFocusProxy(page)
        if takes_focus:
            page.setFocus()
        self._update_controls()

    def _on_batch_opened(self) -> None:
        batch = self.results.batch
        assert batch is not None
        self._colors = get_class_colors(batch.predictor.info.classes, self._session)
        self.filter_panel.set_predictor(batch.predictor.info, self._colors)
        self._apply_filter()
        is_empty = not len(batch)  # such a directory is opened only to be watched
        self.results.set_watching(
            is_empty or self._shell.settings.get(self._get_watch_key(), False)
        )

    def _apply_filter(self) -> None:
        if (batch := self.results.batch) is not None:
            box_filter = self.filter_panel.filter
            self.results.set_filter(box_filter)
            names = batch.predictor.info.classes
            self.viewer.set_classes(names, {i: self._colors[i] for i in box_filter.classes})

    def _show_summary(self) -> None:
        summary = self.results.summary
        assert summary
        self.filter_panel.show_counts(summary.class_counts)
        heading = tr("In all photos") if len(summary.counts) > 1 else tr("Count")
        self.filter_panel.classes.headerItem().setText(1, heading)
        self.browser.show_summary(summary, self._colors)
        if self._pages.currentWidget() is self.message:
            self._show_first(summary)
        self._update_controls()

    def _show_first(self, summary: CountSummary) -> None:
        """Show the overview, or for a single image the viewer once it has its result."""
        is_single = len(summary.counts) == 1 and not self.results.is_watching
        if is_single and summary.image_count:
            self._side_panel.show()
            self.viewer.browse_images(np.zeros(1, int), 0)
            self._show_page(self.viewer)
        elif is_single and summary.table.problems:
            self._show_message(str(summary.table.problems[0]))
        elif not (is_single and self.results.is_running):
            self._side_panel.show()
            self._show_page(self._overview)

    def _update_controls(self) -> None:
        results, summary = self.results, self.results.summary
        with QSignalBlocker(self.watch):
            self.watch.setChecked(results.is_watching)
        self.watch.setVisible(bool(results.source and results.source.directory))
        if summary is None:
            return
        reason = None if summary.image_count else tr("No photo has been counted yet.")
        reason = reason if summary.filter.classes else tr("Tick a class first.")
        checked = summary.checked_count
        w.set_enabled(self.save_button, disabled_reason=reason)
        w.set_enabled(
            self.sample_button, disabled_reason=reason or self._get_sample_blocker(summary)
        )
        self.sample_button.setText(
            tr("Check more") if len(summary.sample) else tr("Check a sample")
        )
        has_model = bool(summary.table.info.architecture)
        self.sample_button.setVisible(has_model and len(summary.counts) > 1)
        self.add_button.setVisible(bool(self._session and len(_find_corrected(summary))))
        note = tr("Correct a few dozen random photos, and the totals are estimated from those.")
        if checked:
            note = tr_n(
                "You have labelled or checked {count:,} photo.",
                "You have labelled or checked {count:,} photos.",
                checked,
            )
        if summary.edited_count:
            note += " " + tr_n(
                "{count:,} photo is edited, or checked for only some of these classes.",
                "{count:,} photos are edited, or checked for only some of these classes.",
                summary.edited_count,
            )
        w.show_text(self._sample_note, note if len(summary.counts) > 1 else "")

    def _get_sample_blocker(self, summary: CountSummary) -> str | None:
        if self._pages.currentWidget() is self.viewer and self.viewer.is_sampling:
            return tr("You are checking it now.")
        if summary.pending_count:
            return tr("A sample is drawn from all photos, so they must all be counted first.")
        return (
            tr("Every photo has been checked.")
            if summary.checked_count == summary.image_count
            else None
        )

    def _get_watch_key(self) -> str:
        assert self.results.batch is not None
        return self._shell.settings.make_path_key("watch", self.results.batch.root)

    def _set_watching(self, enabled: bool) -> None:
        self._shell.settings.set(self._get_watch_key(), enabled)
        self.results.set_watching(enabled)

    def _open_first(self) -> None:
        for index in self.browser.listed_indices[:1].tolist():
            self._open_image(index, None)

    def _open_image(self, index: int, xyxy: Corners | None) -> None:
        indices = self.browser.listed_indices
        self._show_page(self.viewer)
        self.viewer.browse_images(indices, index, xyxy)
        self._update_controls()

    def _close_image(self) -> None:
        index = self.viewer.document.index
        self.viewer.clear()
        self._show_page(self._overview)
        if index is not None:
            self.browser.return_to(index)

    def _finish_sample(self) -> None:
        self.browser.tabs.setCurrentIndex(0)
        self._close_image()
        self._shell.notice.emit(tr("The sample is checked, and the totals now rest on it."))

    def _check_sample(self) -> None:
        self._show_page(self.viewer)
        self.viewer.check_sample()
        self._update_controls()

    def _send_image(self, index: int) -> None:
        if self._session and self.results.batch is not None:
            to_project.send_image(self._shell, self, self._session, self.results.batch, index)

    def _add_checked(self) -> None:
        if self._session and (summary := self.results.summary):
            batch, indices = self.results.batch, _find_corrected(summary).tolist()
            assert batch is not None
            to_project.add_as_labels(self._shell, self, self._session, batch, indices)

    def _prompt_save(self) -> None:
        if summary := self.results.summary:
            options = ExportOptions(self._model_name, self._colors, measure=self.measure.settings)
            assert self.results.batch is not None
            dialogs.open_dialog(SaveForm(self._shell, self, self.results.batch, summary, options))


def _find_corrected(summary: CountSummary) -> Ints:
    """Return the checked images whose boxes are not the project's labels."""
    return np.flatnonzero(summary.is_checked & (summary.provenance == Provenance.CORRECTION))
