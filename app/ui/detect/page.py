"""The Detect page: a source and a model, over a view of the results. It needs no project."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedWidget, QWidget

from app.services.inference.sources import ImageFiles
from app.ui.actions import ActionId, bind_actions
from app.ui.common import widgets as w
from app.ui.detect.images.view import BatchView
from app.ui.detect.model_panel import ModelPanel
from app.ui.detect.sources import Source, Sources
from app.ui.detect.video.view import VideoView
from app.ui.shell import OpenProject, Shell
from yolocore.language import tr

MODEL_SUFFIXES = (".pt", ".safetensors")


class DetectPage(QWidget):
    def __init__(self, shell: Shell, project: OpenProject | None) -> None:
        super().__init__()
        self._has_project = project is not None
        self._source: Source | None = None
        self.sources = Sources(shell, project.session if project else None)
        self.model = ModelPanel(shell, project)
        self.images = BatchView(shell, project, self.model)
        self.video = VideoView(shell, project, self.model)
        if project:
            self.button = w.make_button(
                tr("Detect"), self.sources.open_project_images, "play", "primary"
            )
            advice = tr(
                "Choose a folder of photos or a video above, or drop one here.\nOr click Detect to "
                "count in all of the project's images. Your labels count where you have made them."
            )
        else:
            self.button = w.make_button(
                tr("Choose a folder…"), self.sources.prompt_directory, "folder", "primary"
            )
            advice = tr("Choose photos or a video above. You can also drop or paste them here.")
        welcome = w.make_empty_state(
            "detect",
            tr("Find and count objects"),
            w.make_label(advice, "muted", wrap=True),
            self.button,
        )
        self._views = QStackedWidget()
        for view in (welcome, self.images, self.video):
            self._views.addWidget(view)
        toolbar = w.make_frame(w.make_row(self.sources, w.STRETCH, self.model, margin=8), "panel")
        self.setLayout(w.make_column(toolbar, (self._views, 1), gap=1))
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        bind_actions(self, {ActionId.PASTE: self.sources.paste})
        self.sources.selected.connect(self.open_source)

    def open_paths(self, paths: list[Path]) -> None:
        if paths[0].suffix.lower() in MODEL_SUFFIXES:
            self.use_model(paths[0])
        else:
            self.sources.open_paths(paths)

    def use_model(self, path: Path) -> None:
        self.model.use_model(path)
        if self._source:
            self.open_source(self._source)
        elif self._has_project:
            self.sources.open_project_images()

    def open_source(self, source: Source) -> None:
        def show_source() -> None:
            if not self.isVisible():
                return
            if isinstance(source, ImageFiles):
                self._views.setCurrentWidget(self.images)
                self.images.open_source(source)
            else:
                self._views.setCurrentWidget(self.video)
                self.video.open_source(source)

        self._source = source
        if isinstance(source, ImageFiles) and self.model.predictor_choice:
            show_source()
        else:
            if not self.model.choice:  # else the previous source would start with the new model
                self._views.setCurrentIndex(0)
            self.model.ensure_model(show_source)
