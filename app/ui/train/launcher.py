"""The Train button, with the duration controls and the forecast of the run."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QProgressBar, QWidget

from app.services.labelling import edits
from app.services.labelling.suggestions import find_finishable
from app.services.system.model_queue import Priority
from app.services.training.eta import format_duration
from app.services.training.preflight import Forecast, forecast_run, get_default_size
from app.ui.commands.foundation import ensure_foundation
from app.ui.commands.resplit import start_resplit
from app.ui.common import widgets as w
from app.ui.common.theme import load_icon
from app.ui.shell import OpenProject, Shell
from app.ui.train.initial_weights import PUBLISHED, InitialWeights
from app.ui.train.settings_panel import SettingsPanel
from app.workers.jobs import Job, LatestJobRunner
from yolocore.language import tr, tr_n
from yolocore.model.spec import SizeName
from yolocore.training.events import PseudoLabelling, RunFinished, RunStarted, Step
from yolocore.training.settings import Effort, TrainOptions

_AUTOMATIC_SIZES: tuple[SizeName, ...] = ("n", "s")
_SLOWDOWN_RATIO, _MIN_MEASURED_SECONDS = 2.5, 15


class TrainingLauncher(QWidget):
    def __init__(self, shell: Shell, project: OpenProject) -> None:
        super().__init__()
        self._shell, self._session, self._training = shell, project.session, project.training
        self._forecast_runner = LatestJobRunner(shell.jobs)
        self._default_size: SizeName = "n"
        self.forecast: Forecast | None = None
        self._device_text = ""
        self.initial_weights = InitialWeights(shell, project.session, self)
        self.settings = SettingsPanel(shell, self.initial_weights)
        self.button = w.make_button(tr("Train"), self._toggle_training, "play", "large")
        efforts: dict[Effort, str] = {
            "quick": tr("Quick"),
            "balanced": tr("Balanced"),
            "best": tr("Best"),
        }
        self.effort = w.SegmentedControl(efforts, "balanced", self._on_effort_changed)
        self.minutes = w.NumberField(tr("Minutes"), 10_000, decimals=1, placeholder="–")
        self._progress_bar = w.set_accessible_name(
            QProgressBar(textVisible=False, maximum=1000), tr("Progress")
        )
        self.status = w.make_label(role="heading", wrap=True)
        self.summary = w.make_label(role="muted", wrap=True)
        self.warnings = w.make_label(role="warning", wrap=True)
        self.include_unfinished_button = w.make_button(
            tr("Take them too"), self._include_unfinished, role="link"
        )
        self.resplit_button = w.make_button(tr("Split anew"), self._start_resplit, role="link")
        self.foundation_button = w.make_button(
            tr("Learn from the unlabelled images too…"), self._offer_foundation, role="link"
        )
        settings_button = w.make_button(tr("Settings"), icon_name="down", role="link")
        settings_button.clicked.connect(
            lambda: self.settings.setVisible(not self.settings.isVisible())
        )
        self._options_panel = w.make_frame(
            w.make_column(
                self.effort,
                w.make_row(
                    w.make_label(tr("or train for"), "muted"),
                    (self.minutes, 1),
                    w.make_label(tr("minutes"), "muted"),
                ),
                settings_button,
                self.settings,
            )
        )
        parts = (
            self.warnings,
            self.resplit_button,
            self.include_unfinished_button,
            self.button,
            self._progress_bar,
            self.status,
            self.summary,
            self.foundation_button,
            4,
            self._options_panel,
        )
        self.setLayout(w.make_column(*parts))
        for widget in (
            self.settings,
            self.warnings,
            self.resplit_button,
            self.include_unfinished_button,
            self.foundation_button,
            self.status,
        ):
            widget.hide()

        self._forecast_timer = QTimer(self, singleShot=True, interval=150)
        self._forecast_timer.timeout.connect(self._update_forecast)
        for signal in (self.settings.changed, self.minutes.valueChanged, self._session.edited):
            signal.connect(self._schedule_forecast)
        self._training.running_changed.connect(self._show_running)
        self._training.started.connect(self._show_started)
        self._training.stepped.connect(self._show_step)
        self._training.pseudo_labelled.connect(self._show_pseudo_labelling)
        self._training.finished.connect(self._show_finished)
        self._training.notice.connect(self._add_warning)
        self._show_running()

    def showEvent(self, event: QShowEvent) -> None:
        self._update_forecast()

    def continue_from(self, model_path: Path) -> None:
        self._training.start(replace(self._get_options(self._default_size), weights=model_path))

    def _get_options(self, size: SizeName) -> TrainOptions:
        return replace(
            self.settings.get_options(size),
            effort=self.effort.value,
            minutes=self.minutes.value() or None,
        )

    def _toggle_training(self) -> None:
        if self._training.is_running:
            self._training.stop()
            return
        options = self._get_options(self._default_size)
        if options.network == "classic":
            self._training.start(options)
        else:
            self.initial_weights.resolve_path(
                options.size,
                lambda weights: self._training.start(replace(options, weights=weights)),
            )

    def _on_effort_changed(self) -> None:
        self.minutes.setValue(0)
        self._schedule_forecast()

    def _include_unfinished(self) -> None:
        store, min_score = self._session.store, self._session.min_score

        def mark_labelled(ids: list[int]) -> None:
            if ids:
                self._session.apply_edit(edits.mark_labelled(ids))
            else:
                self._shell.notice.emit(
                    tr("These have no boxes, or have suggestions that are still undecided.")
                )

        self._shell.jobs.start(self, lambda job: find_finishable(store, min_score), mark_labelled)

    def _offer_foundation(self) -> None:
        reason = tr("With few labels, a model that also learns from the other images is better.")
        ensure_foundation(self._shell, self, reason, self._update_forecast)

    def _start_resplit(self) -> None:
        start_resplit(self._shell, self._session, self)

    def _schedule_forecast(self) -> None:
        if self.isVisible():
            self._forecast_timer.start()

    def _update_forecast(self) -> None:
        if self._training.is_running:
            return
        project = self._session.project
        options_by_size = {size: self._get_options(size) for size in _AUTOMATIC_SIZES}
        uses_published = (
            self.initial_weights.source == PUBLISHED and self.settings.network.value == "v7"
        )

        def compute_forecast(job: Job) -> tuple[SizeName, Forecast]:
            size = get_default_size(options_by_size["n"].device)
            return size, forecast_run(project, options_by_size[size], uses_published, job.progress)

        self._forecast_runner.submit(
            compute_forecast,
            lambda result: self._show_forecast(*result),
            priority=Priority.REQUESTED,
        )

    def _show_forecast(self, size: SizeName, forecast: Forecast) -> None:
        self._default_size, self.forecast = size, forecast
        unfinished_warnings = [
            tr_n(
                "{count:,} unfinished image is left out.",
                "{count:,} unfinished images are left out.",
                forecast.unfinished_count,
            )
        ] * bool(forecast.unfinished_count)
        w.show_text(
            self.warnings,
            "\n".join(filter(None, [forecast.blocker, *forecast.warnings, *unfinished_warnings])),
        )
        self.include_unfinished_button.setVisible(bool(forecast.unfinished_count))
        self.resplit_button.setVisible(forecast.split_problem is not None)
        self.foundation_button.setVisible(forecast.lacks_foundation)
        self.summary.setText(forecast.summary)
        w.set_enabled(self.button, disabled_reason=forecast.blocker)
        if forecast.plan:
            self.settings.show_loss(forecast.plan.recipe.loss)

    def _show_running(self) -> None:
        is_running, is_stopping = self._training.is_running, self._training.is_stopping
        self.button.setText(
            tr("Stopping…") if is_stopping else tr("Stop") if is_running else tr("Train")
        )
        self.button.setIcon(load_icon("stop" if is_running else "play", "#ffffff"))
        self._progress_bar.setVisible(is_running)
        self._options_panel.setVisible(not is_running)
        if is_running and not is_stopping:
            self._forecast_runner.cancel()
            self._progress_bar.setValue(0)
            self.include_unfinished_button.hide()
            self.resplit_button.hide()
            self.foundation_button.hide()
            w.show_text(self.warnings, "")
            w.show_text(self.status, tr("Getting ready…"))
            w.set_enabled(self.button, disabled_reason=None)
        elif not is_running:
            w.show_text(self.status, "")
            if self.forecast is None:
                self.summary.setText(tr("Looking at your labels and this computer…"))
                w.set_enabled(self.button, disabled_reason=self.summary.text())
            self._schedule_forecast()

    def _show_started(self, event: RunStarted) -> None:
        memory = f", {event.device_memory / 2**30:.0f} GB" if event.device_memory else ""
        self._device_text = f"{event.device_name}{memory}"

    def _show_step(self, step: Step) -> None:
        self._progress_bar.setValue(round(step.progress * 1000))
        if step.step % 5 == 0 or step.images_per_second < 40:
            self.status.setText(
                tr(
                    "{percent:.0%} done, about {time} left",
                    percent=step.progress,
                    time=format_duration(step.seconds_left),
                )
            )
            throughput_text = tr(
                "{count:,.0f} images a second on {device}.",
                count=step.images_per_second,
                device=self._device_text,
            )
            forecast_seconds = self.forecast.seconds if self.forecast else 0
            is_slow = 0 < _SLOWDOWN_RATIO * forecast_seconds < step.seconds + step.seconds_left
            advice = (
                tr("That is much slower than forecast. Closing other programs may help.")
                if is_slow and step.seconds > _MIN_MEASURED_SECONDS
                else tr("You can go on labelling meanwhile.")
            )
            self.summary.setText(f"{throughput_text} {advice}")

    def _show_pseudo_labelling(self, event: PseudoLabelling) -> None:
        self.status.setText(
            tr(
                "Finding objects in the unlabelled images, to learn from: {done:,} of {total:,}",
                done=event.done,
                total=event.total,
            )
        )

    def _show_finished(self, event: RunFinished, promotion_message: str) -> None:
        if event.model is None:
            text = tr("Stopped before it had learned anything.")
        elif event.stopped:
            text = tr("Stopped. The best model so far is kept.")
        elif event.map50 is None:
            text = tr("Done. There were too few images to give it a score.")
        else:
            text = tr(
                "Done in {seconds:.0f} s, with a score of {score:.2f} out of 1. Review says what "
                "it finds and misses.",
                score=event.map50,
                seconds=event.seconds,
            )
        text = f"{text} {promotion_message}".strip()
        w.show_text(self.status, text)
        self._shell.notice.emit(text)

    def _add_warning(self, message: str) -> None:
        w.show_text(self.warnings, "\n".join([*self.warnings.text().splitlines()[-4:], message]))
