"""The list of runs, with the actions on the selected run."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QPoint, QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QMenu, QTreeWidgetItem, QWidget

from app.domain.file_names import sanitize_name
from app.services.project import runs
from app.services.project.model_in_use import get_run_in_use
from app.services.project.runs import Run
from app.ui.commands.model_export import prompt_export_model, prompt_save_model
from app.ui.common import dialogs
from app.ui.common import widgets as w
from app.ui.shell import OpenProject, Shell
from yolocore.language import tr, tr_n


class RunsPanel(QWidget):
    selected = Signal()
    refreshed = Signal()
    continue_requested = Signal(Path)

    def __init__(self, shell: Shell, project: OpenProject, plots: QWidget) -> None:
        super().__init__()
        self._shell, self._plots = shell, plots
        self._project, self._training = project.session.project, project.training
        self._runs: list[Run] = []
        self.list = w.make_table(tr("Runs"), [tr("Run"), "mAP50", "50-95"])
        self.list.setFixedHeight(130)
        self.list.setTextElideMode(Qt.TextElideMode.ElideMiddle)  # the suffix is the run's state
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.menu = QMenu()
        self.menu.aboutToShow.connect(self._fill_menu)
        self._more_button = w.set_accessible_name(
            w.make_menu_button("", self.menu, "more"), tr("More")
        )
        self.detect_button = w.make_button(tr("Detect with it"), self._detect_with_run, "detect")
        self.resume_button = w.make_button(tr("Resume"), self._resume_run, "play")
        self.use_button = w.make_button(tr("Use this model"), self._use_run, role="link")
        self._active_run: Run | None = None
        self.use_button.setToolTip(
            w.format_tooltip(tr("The model in use suggests boxes, and Detect starts with it."))
        )
        self._caveat = w.make_label(role="muted", wrap=True)
        self.setLayout(
            w.make_column(
                (self.list, 1),
                self._caveat,
                self.use_button,
                w.make_row(
                    self.detect_button, self.resume_button, w.STRETCH, self._more_button, gap=6
                ),
            )
        )
        self.list.currentItemChanged.connect(self._update_controls)
        self.list.currentItemChanged.connect(self.selected)
        self.list.itemDoubleClicked.connect(self._prompt_rename)
        self.list.customContextMenuRequested.connect(self._open_menu)
        self._training.runs_changed.connect(self.refresh)
        self._training.running_changed.connect(self._update_controls)
        self.refresh()

    @property
    def run(self) -> Run | None:
        index = self.list.currentIndex().row()
        return self._runs[index] if index >= 0 else None

    def refresh(self) -> None:
        selected_path = self._training.run_directory or (self.run and self.run.directory.path)
        self._runs = runs.list_runs(self._project)
        self._active_run = get_run_in_use(self._project)
        with QSignalBlocker(self.list):
            self.list.clear()
            for run in self._runs:
                suffix = "*" * run.plan.card.foreign
                scores = (
                    "–" if score is None else f"{score:.3f}{suffix}"
                    for score in (run.result.map50, run.result.map50_95)
                )
                name = run.format_title(
                    self._is_in_use(run), run.directory.path == self._training.run_directory
                )
                item = QTreeWidgetItem(self.list, [name, *scores])
                card = run.plan.card
                item.setToolTip(
                    0,
                    w.format_tooltip(
                        f"{name}: YOLOv5{card.size} {card.network}, {card.image_size} px, "
                        f"{run.started_at:%Y-%m-%d %H:%M}"
                    ),
                )
                if run is self._runs[0] or run.directory.path == selected_path:
                    self.list.setCurrentItem(item)
        self._update_controls()
        self.refreshed.emit()

    def _update_controls(self) -> None:
        run = self.run
        disabled_reason = None if run and run.model else tr("There is no model yet.")
        w.set_enabled(self.detect_button, disabled_reason=disabled_reason)
        w.set_enabled(self._more_button, disabled_reason=None if run else disabled_reason)
        is_usable = run and run.model and run.directory.path != self._training.run_directory
        self.use_button.setVisible(bool(run and is_usable and not self._is_in_use(run)))
        self.resume_button.setVisible(
            bool(run and run.can_resume and not self._training.is_running)
        )
        caveats = [f"* {tr(runs.INFLATED_WARNING)}"] if run and run.plan.card.foreign else []
        if run and (image_count := run.result.scored_images):
            caveats.append(
                tr_n("Scored on {count:,} image.", "Scored on {count:,} images.", image_count)
            )
        if run and (one_pass_score := run.result.one_pass_map50_95) is not None:
            text = tr(
                "It looks at a photo several times. With one look, as on video and in the plot, "
                "its mAP50-95 is {score:.3f}.",
                score=one_pass_score,
            )
            caveats.append(text)
        w.show_text(self._caveat, "\n".join(caveats))

    def _is_in_use(self, run: Run) -> bool:
        return self._active_run is not None and self._active_run.directory == run.directory

    def _use_run(self) -> None:
        if self.run:
            self._training.use_run(self.run)

    def _detect_with_run(self) -> None:
        if self.run:
            self._shell.model_selected.emit(self.run.model)

    def _resume_run(self) -> None:
        if self.run:
            self._training.resume(self.run)

    def _open_menu(self, point: QPoint) -> None:
        if self.run:
            self.menu.popup(self.list.viewport().mapToGlobal(point))

    def _fill_menu(self) -> None:
        self.menu.clear()
        if not (run := self.run):
            return
        base_path = self._project.directory / sanitize_name(run.name)

        def make_save_callback(suffix: str, write: Callable[[Path], object]) -> Callable[[], None]:
            return lambda: dialogs.prompt_destination(
                self, tr("Save"), Path(f"{base_path}{suffix}"), write
            )

        def save_csv(path: Path) -> None:
            self._shell.jobs.start(self, lambda job: runs.save_curves(run, path))

        entries = [
            (tr("Rename…"), self._prompt_rename),
            (tr("Save the curves as CSV…"), make_save_callback(".csv", save_csv)),
            (tr("Save the curves as PNG…"), make_save_callback(".png", self._save_plots)),
        ]
        if model := run.model:
            default_path = Path.home() / f"{sanitize_name(self._project.name)}{model.suffix}"
            entries.append(
                (
                    tr("Save this model…"),
                    lambda: prompt_save_model(self._shell, self, model, default_path),
                )
            )
            entries.append(
                (
                    tr("Export as ONNX…"),
                    lambda: prompt_export_model(
                        self._shell, self, model, Path(f"{base_path}.onnx")
                    ),
                )
            )
        if model and not self._training.is_running:
            entries.append(
                (tr("Continue on today's labels"), lambda: self.continue_requested.emit(model))
            )
        if run.directory.path != self._training.run_directory:
            entries.append((tr("Delete…"), lambda: self._confirm_delete(run)))
        w.add_menu_entries(self.menu, entries)

    def _save_plots(self, path: Path) -> None:
        if not self._plots.grab().save(str(path), "PNG"):
            dialogs.show_message(self, tr("{path} cannot be written.", path=path))

    def _prompt_rename(self) -> None:
        if run := self.run:
            dialogs.prompt_text(
                self,
                tr("Rename"),
                tr("Name of the run"),
                lambda name: self._modify_runs(lambda: runs.rename_run(run, name)),
                run.name,
            )

    def _confirm_delete(self, run: Run) -> None:
        question = tr("Delete “{name}” and its model? This cannot be undone.", name=run.name)
        dialogs.confirm_destructive(
            self, question, tr("Delete"), lambda: self._modify_runs(lambda: runs.delete_run(run))
        )

    def _modify_runs(self, operation: Callable[[], None]) -> None:
        self._shell.jobs.start(
            self, lambda job: operation(), on_end=self._training.runs_changed.emit
        )
