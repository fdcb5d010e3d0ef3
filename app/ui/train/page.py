"""The Train page."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from app.services.training.quality import describe_quality
from app.ui.common import widgets as w
from app.ui.common.colors import get_class_colors
from app.ui.shell import OpenProject, Shell
from app.ui.train.curves import TrainingCurves
from app.ui.train.gallery import Gallery
from app.ui.train.launcher import TrainingLauncher
from app.ui.train.runs_panel import RunsPanel
from app.workers.jobs import LatestJobRunner
from yolocore.language import tr
from yolocore.training.events import ImagePreview, RunStarted, Step, Validation


class TrainPage(QWidget):
    def __init__(self, shell: Shell, project: OpenProject) -> None:
        super().__init__()
        self._session, self._training = project.session, project.training
        self._curve_runner = LatestJobRunner(shell.jobs)
        self._plotted_directory: Path | None = None
        self._colors: list[str] = []
        self.launcher, self.curves = TrainingLauncher(shell, project), TrainingCurves()
        self.runs = RunsPanel(shell, project, self.curves)
        self.batch = Gallery(
            tr("Your images, varied so that the model learns more from each."), max_count=3
        )
        self.previews = Gallery(
            tr("The model's boxes on images that it has not trained on."), max_count=3
        )
        galleries = (
            w.make_frame(
                w.make_column(w.make_label(title, "heading"), (gallery, 1), margin=10, gap=6),
                "card",
            )
            for title, gallery in (
                (tr("What it learns from"), self.batch),
                (tr("What it finds so far"), self.previews),
            )
        )
        left = w.make_frame(
            w.make_column(
                (w.make_scroll_area(w.make_column(self.launcher, w.STRETCH, margin=14)), 1),
                w.make_column(self.runs, margin=14),
                gap=0,
            ),
            "rail",
        )
        left.setFixedWidth(340)
        self.quality = w.make_label(role="heading", wrap=True)
        right = w.make_column(
            self.quality,
            (self.curves, 3),
            (w.make_row(*((panel, 1) for panel in galleries), gap=10), 1),
            margin=12,
            gap=10,
        )
        self.setLayout(w.make_row(left, (right, 1), gap=0))
        self.setFocusProxy(self.launcher.button)

        self._training.started.connect(self._on_started)
        self._training.stepped.connect(self._add_step)
        self._training.validated.connect(self._add_validation)
        self._training.previewed.connect(self._show_images)
        self._training.runs_changed.connect(self._show_selected_run)
        self.runs.selected.connect(self._show_selected_run)
        self.runs.refreshed.connect(self._show_quality)
        self.runs.selected.connect(self._show_quality)
        self.runs.continue_requested.connect(self.launcher.continue_from)
        self._show_selected_run()
        self._show_quality()

    def _show_quality(self) -> None:
        run = self.runs.run
        w.show_text(self.quality, describe_quality(run.result) if run else "")

    def _on_started(self, event: RunStarted) -> None:
        self._curve_runner.cancel()
        self._colors = get_class_colors(event.plan.card.classes, self._session)
        self._reset_plots(event.run_directory)
        self.curves.add_points(event.previous_steps, event.previous_validations)
        self.runs.refresh()

    def _add_step(self, step: Step) -> None:
        self.curves.add_points(steps=[step])

    def _add_validation(self, validation: Validation) -> None:
        self.curves.add_points(validations=[validation])
        self.runs.refresh()

    def _show_images(self, images: ImagePreview) -> None:
        (self.previews if images.is_validation else self.batch).show_images(images, self._colors)

    def _show_selected_run(self) -> None:
        """Plot the selected run, unless a run is training."""
        run = self.runs.run
        if not self._training.is_running and self._plotted_directory != (
            run and run.directory.path
        ):
            self._reset_plots(run.directory.path if run else None)
            if run:
                self._curve_runner.submit(
                    lambda job: (
                        run.directory.load_curve(Step),
                        run.directory.load_curve(Validation),
                    ),
                    lambda curves: self.curves.add_points(*curves),
                )

    def _reset_plots(self, run_directory: Path | None) -> None:
        self._plotted_directory = run_directory
        self.curves.clear()
        self.batch.show_images(None)
        self.previews.show_images(None)
