"""A batch's header: its title, progress, stop and resume buttons, and skipped files."""

from PySide6.QtWidgets import QProgressBar, QWidget

from app.services.reporting import messages
from app.services.training.eta import format_duration
from app.state.batch_controller import BatchController
from app.ui.common import dialogs
from app.ui.common import widgets as w
from yolocore.language import tr, tr_n


class BatchHeader(QWidget):
    def __init__(self, results: BatchController) -> None:
        super().__init__()
        self._results = results
        self.title, self.status = w.ElidedLabel(role="title"), w.make_label(role="muted")
        self.bar = w.set_accessible_name(QProgressBar(textVisible=False), tr("Progress"))
        self.bar.setFixedWidth(160)
        self.stop = w.make_button(tr("Stop"), results.stop_detection, "stop")
        self.resume = w.make_button(tr("Go on"), results.start_detection, "play", "primary")
        self.warning = w.make_label(role="warning", wrap=True)
        self.details = w.make_button(tr("Which?"), self._show_unreadable, role="link")
        self.title.setMinimumHeight(self.stop.sizeHint().height())
        top = w.make_row((self.title, 1), self.status, self.bar, self.stop, self.resume, gap=10)
        self.setLayout(w.make_column(top, w.make_row((self.warning, 1), self.details), gap=4))
        results.state_changed.connect(self._update_status)
        results.counted.connect(self._update_status)

    def _update_status(self) -> None:
        results, batch = self._results, self._results.batch
        if not results.source:
            return
        total = 0 if batch is None else batch.present_count
        done = total - (0 if batch is None else len(batch.pending_indices))
        self.title.setText(results.source.title)
        self.status.setText(self._format_status(done, total))
        self.bar.setRange(0, total)
        self.bar.setValue(done)
        self.bar.setVisible(results.is_running)
        self.stop.setVisible(results.is_running)
        self.resume.setVisible(done < total and not results.is_running)
        unreadable = 0 if batch is None else len(batch.problems)
        notes = [*results.source.notes, messages.describe_unreadable(unreadable)]
        if results.summary:
            notes.append(messages.describe_unlabelled(results.summary))
        w.show_text(self.warning, " ".join(filter(None, notes)))
        self.details.setVisible(bool(unreadable))

    def _format_status(self, done: int, total: int) -> str:
        results = self._results
        if done == total:
            text = tr_n("{count:,} photo", "{count:,} photos", total)
            return f"{text}  ·  {tr('Watching for more')}" if results.is_watching else text
        text = tr_n("{done:,} of {count:,} photo", "{done:,} of {count:,} photos", total, done=done)
        if not results.is_running:
            return f"{text}  ·  {tr('Stopped, so the totals are not complete')}"
        if (seconds := results.seconds_left) is None:
            return text
        return f"{text}  ·  {tr('about {time} left', time=format_duration(seconds))}"

    def _show_unreadable(self) -> None:
        assert self._results.batch is not None
        problems = list(self._results.batch.problems.values())
        text = "\n".join([messages.describe_unreadable(len(problems)), "", *map(str, problems[:5])])
        dialogs.show_message(
            self, text, dialogs.format_problems(problems) if len(problems) > 5 else ""
        )
