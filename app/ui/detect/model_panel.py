"""The model selector, and the detection settings."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFormLayout, QWidget

from app.domain.file_names import sanitize_name
from app.services.inference.predictors import ModelChoice, PredictorChoice
from app.services.inference.project_examples import create_similar_choice
from app.services.inference.project_models import create_null_predictor
from app.services.project.model_in_use import find_models_in_use, get_model_in_use
from app.services.project.runs import list_runs
from app.services.system.foundation import has_foundation
from app.services.system.weights import find_local_weights
from app.ui.commands.model_export import prompt_export_model, prompt_save_model
from app.ui.common import dialogs
from app.ui.common import widgets as w
from app.ui.shell import OpenProject, Shell
from app.ui.train.initial_weights import prompt_model_file, prompt_published_weights
from yolocore.inference.detector import DEFAULT_IOU
from yolocore.language import tr
from yolocore.model.spec import SCALES

_PUBLISHED, _FILE, _LABELS, _SIMILAR = "published", "file", "labels", "similar"
_MAX_RECENT_FILES = 5


class ModelPanel(QWidget):
    changed = Signal()  # `choice` is another model, was trained further, or has new settings

    def __init__(self, shell: Shell, project: OpenProject | None) -> None:
        super().__init__()
        self._shell, self._session = shell, project.session if project else None
        self._selected: Path | str | None = None  # None follows the project's model in use
        self._training = project.training if project else None
        self._run_names: dict[Path | str, str] = {}
        self._emitted_state: object = None
        self._listed: set[Path | str] = set()
        self._other_projects: dict[Path, str] = {}
        self._settings: dict[str, Any] = {"image_size": None, "tiles": None, "iou": DEFAULT_IOU}
        self.models: w.ComboBox[Path | str] = w.ComboBox(tr("Model"), {}, self._on_selected)
        self.models.setMinimumContentsLength(24)
        self.menu = w.make_menu(
            [
                (tr("Detection settings…"), self._prompt_settings),
                (
                    tr("Save this model…"),
                    lambda: self.ensure_model(lambda: self._prompt_path(prompt_save_model)),
                ),
                (
                    tr("Export as ONNX…"),
                    lambda: self.ensure_model(
                        lambda: self._prompt_path(prompt_export_model, ".onnx")
                    ),
                ),
            ]
        )
        more = w.set_accessible_name(w.make_menu_button("", self.menu, "more"), tr("More"))
        self.setLayout(w.make_row(w.make_label(tr("Model"), "muted"), self.models, more, gap=6))
        if project:
            project.training.runs_changed.connect(self.refresh)
        self.refresh()
        current = self._session and self._session.project.directory
        others = [path for path in shell.settings.get_recent_projects() if path != current]
        shell.jobs.start(self, lambda job: find_models_in_use(others), self._add_other_projects)

    @property
    def choice(self) -> ModelChoice | None:
        path = self.models.value
        if not isinstance(path, Path):
            return None
        intensity = self._session.intensity if self._session else None
        return ModelChoice(path, intensity=intensity, **self._settings)

    @property
    def predictor_choice(self) -> PredictorChoice | None:
        """The predictor for still images: `choice`, or one from the project's labels."""
        if self._session and self.models.value == _SIMILAR:
            return create_similar_choice(self._session.project)
        if self._session and self._session.classes and self.models.value == _LABELS:
            return create_null_predictor(self._session.project)
        return self.choice

    @property
    def name(self) -> str:
        return self._run_names.get(self.models.value, self.models.currentText())

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()  # the project may have gained labels or classes

    def use_model(self, path: Path) -> None:
        self._selected = path
        if path not in self._listed:
            files = dict.fromkeys(self._list_files())
            self._shell.settings.set("model files", list(map(str, files))[:_MAX_RECENT_FILES])
        self.refresh()

    def change_settings(self, **settings: object) -> None:
        """Set `image_size`, `tiles` or `iou`, as `ModelChoice` has them."""
        self._settings |= settings
        self._emit_if_changed()

    def refresh(self) -> None:
        project = self._session.project if self._session else None
        options: dict[Path | str, str] = {}
        in_use = get_model_in_use(project) if project else None
        self._run_names = {}
        for run in list_runs(project) if project else ():
            if run.model:
                is_running = (
                    self._training is not None
                    and self._training.run_directory == run.directory.path
                )
                options[run.model] = run.format_title(run.model == in_use, is_running)
                self._run_names[run.model] = run.name
        if project and has_foundation() and create_similar_choice(project).examples:
            options[_SIMILAR] = tr("No training: objects like your boxes")
        if project and project.store.count_labelled(None, 1) and project.store.get_classes():
            options[_LABELS] = tr("None: only your labels")
        published: list[tuple[Path | str, str]] = [
            (path, size) for size in SCALES if (path := find_local_weights(size))
        ]
        for key, size in published or [(_PUBLISHED, "n")]:
            name = tr("Everyday objects")
            options[key] = f"{name} (YOLOv5{size})" if len(published) > 1 else name
        options.update(self._other_projects.items())
        for path in filter(Path.exists, self._list_files()):
            options.setdefault(path, path.name)
        default = in_use or next(iter(options))
        self._listed = set(options)
        self.models.set_options(options | {_FILE: tr("Open a model file…")})
        self.models.set_value(self._selected if self._selected in options else default)
        self._emit_if_changed()

    def ensure_model(self, on_ready: Callable[[], object]) -> None:
        """Call `on_ready` once there is a model, prompting for the published one if necessary."""

        def on_file(path: Path) -> None:
            self.use_model(path)
            on_ready()

        if self.choice:
            on_ready()
        else:
            self._prompt_published(on_file)

    def _prompt_published(self, on_file: Callable[[Path], object]) -> None:
        if path := find_local_weights("n"):
            text = tr("This needs a trained model. The published one finds 80 everyday objects.")
            dialogs.show_message(self, text, choices={tr("Use it"): lambda: on_file(path)})
            return
        reason = tr(
            "The published model finds 80 everyday objects, such as people and cars. It "
            "comes once from github.com."
        )
        prompt_published_weights(self._shell, self, "n", reason, on_file)

    def _list_files(self) -> list[Path]:
        """Return the selected model's path and the recently used model files."""
        recent = map(Path, self._shell.settings.get("model files", list[str]()))
        return [self._selected, *recent] if isinstance(self._selected, Path) else list(recent)

    def _emit_if_changed(self) -> None:
        choice = self.choice  # a resumed run rewrites its file
        state = self.predictor_choice, choice and choice.path.stat().st_mtime_ns
        if state != self._emitted_state:
            self._emitted_state = state
            self.changed.emit()

    def _add_other_projects(self, models: dict[Path, str]) -> None:
        self._other_projects = models
        self.refresh()

    def _on_selected(self) -> None:
        value = self.models.value
        if isinstance(value, Path):
            self.use_model(value)
            return
        if value in (_LABELS, _SIMILAR):
            self._selected = value
            self.refresh()
            return
        self.refresh()  # the model stays as it was, if the user cancels
        if value == _FILE:
            prompt_model_file(self._shell, self, self.use_model)
        else:
            self._prompt_published(self.use_model)

    def _prompt_path(
        self, prompt: Callable[[Shell, QWidget, Path, Path], None], suffix: str = ""
    ) -> None:
        if choice := self.choice:
            path, project = choice.path, self._session and self._session.project
            is_inside = project and path.is_relative_to(project.directory)
            stem = project.name if project and is_inside else self.name.removesuffix(path.suffix)
            prompt(
                self._shell,
                self,
                path,
                Path.home() / f"{sanitize_name(stem)}{suffix or path.suffix}",
            )

    def _prompt_settings(self) -> None:
        default: dict[Any, str] = {None: tr("As trained")}
        sizes = {side: f"{side} px" for side in (320, 480, 640, 960, 1280)}
        overlaps = {percent / 100: f"{percent}%" for percent in (20, 30, 45, 60, 70, 80)}
        controls: dict[str, tuple[w.ComboBox[Any], str]] = {
            "image_size": (
                w.ComboBox(tr("Image size"), default | sizes),
                tr("Pictures are scaled to this size before the model looks at them."),
            ),
            "tiles": (
                w.ComboBox(tr("Tiles"), default | {True: tr("On"), False: tr("Off")}),
                tr("Cut large photos into parts, for objects that scaling would lose."),
            ),
            "iou": (
                w.ComboBox(tr("Overlap"), overlaps),
                tr("Two boxes of one class that overlap by more than this count as one object."),
            ),
        }
        layout = QFormLayout()
        for key, (control, help_text) in controls.items():
            control.set_value(self._settings[key])
            layout.addRow(w.make_label(control.accessibleName()), control)
            layout.addRow("", w.make_label(help_text, "muted", wrap=True))

        def apply_settings() -> None:
            self.change_settings(**{key: control.value for key, (control, _) in controls.items()})

        form = dialogs.FormDialog(self, tr("Detection settings"), layout, tr("Apply"))
        form.accepted.connect(apply_settings)
        dialogs.open_dialog(form)
