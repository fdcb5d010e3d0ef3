"""Dialogs that save a model as a standalone file or export it as ONNX."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from app.services.inference.model_export import export_model, save_model_as
from app.services.system.model_queue import Priority
from app.ui.common import dialogs
from app.ui.common import widgets as w
from app.ui.shell import Shell
from yolocore.language import tr


def prompt_save_model(shell: Shell, parent: QWidget, model_path: Path, default_path: Path) -> None:
    def start_save(destination: Path) -> None:
        message = tr(
            "The model is in {path}. A colleague opens it with Just detect.", path=destination
        )
        shell.jobs.start(
            parent,
            lambda job: save_model_as(model_path, destination),
            lambda _: dialogs.show_saved(parent, message, destination),
        )

    dialogs.prompt_destination(parent, tr("Save this model"), default_path, start_save)


def prompt_export_model(
    shell: Shell, parent: QWidget, model_path: Path, default_path: Path
) -> None:
    note = w.make_label(
        tr("It has the stock YOLOv5 layout, so code written for YOLOv5 runs it."),
        "muted",
        wrap=True,
    )
    dynamic_box = w.make_check_box(tr("Take any batch and image size"))
    form = dialogs.FormDialog(
        parent, tr("Export as ONNX"), w.make_column(note, dynamic_box), tr("Choose where…")
    )

    def prompt_destination(is_dynamic: bool) -> None:
        def start_export(destination: Path) -> None:
            message = tr(
                "{path} is written. It was loaded again, and its raw output matches the model's.",
                path=destination,
            )
            shell.jobs.start(
                parent,
                lambda job: export_model(model_path, destination, dynamic=is_dynamic),
                lambda report: dialogs.show_saved(
                    parent, "\n".join([message, *report.notes]), destination
                ),
                title=tr("Exporting"),
                priority=Priority.REQUESTED,
            )

        dialogs.prompt_destination(parent, tr("Export as ONNX"), default_path, start_export)

    form.accepted.connect(lambda: prompt_destination(dynamic_box.isChecked()))
    dialogs.open_dialog(form)
