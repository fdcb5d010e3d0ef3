"""Each feature, from the command line and from the window, on BCCD and on ten times as much.

The window part needs a display, such as Xvfb.
"""

import shutil
from pathlib import Path

from PIL import Image, ImageChops
from PySide6.QtWidgets import QApplication

from app.services.project.model_in_use import get_model_in_use
from app.services.project.projects import open_project
from app.services.system.paths import get_data_directory
from app.ui.actions import ActionId
from app.ui.application import collect_garbage_on_gui_thread, configure_application
from app.ui.data.import_controller import ImportController
from app.ui.data.import_dialog import ImportDialog
from app.ui.sharing.merge_dialog import MergeDialog
from app.ui.shell import Page
from benchmarks.common import (
    SHARED,
    WEIGHTS,
    WORK_DIRECTORY,
    get_project_directory,
    make_parser,
    print_metrics,
    reset_work_path,
    run_boxwright,
)
from benchmarks.timed_window import TimedWindow
from tests.support.driver import wait_until


def create_dataset(copies):
    """Write `copies` of BCCD without splits, each tinted so that none is a duplicate."""
    directory = WORK_DIRECTORY / f"bccd-times-{copies}"
    if not directory.exists():
        for copy in range(copies):
            part = shutil.copytree(SHARED / "data/bccd/Annotations", directory / f"part{copy}")
            tint = Image.new("RGB", (640, 480), (10 * copy, 0, 0))
            for path in (SHARED / "data/bccd/JPEGImages").iterdir():
                ImageChops.subtract(Image.open(path), tint).save(part / path.name)
    return directory


def ensure_model():
    with open_project(get_project_directory("bccd"), edit=False) as project:
        if not get_model_in_use(project):
            run_boxwright("train", project.directory, "--weights", WEIGHTS, "--minutes", 1)
        return get_model_in_use(project)


def clear_results():
    (get_data_directory() / "results.sqlite").unlink(missing_ok=True)


def measure_commands(source, model):
    project, seconds = reset_work_path("features"), {}
    clear_results()
    seconds["import"] = run_boxwright("import", project, source)[0]
    seconds["stats"] = run_boxwright("stats", project)[0]
    lines = run_boxwright("train", project, "--weights", WEIGHTS, "--minutes", 0.2)[1]
    seconds["first step"] = next(line["seconds"] for line in lines if "lbox" in line)
    commands = {
        "evaluate": ("evaluate", project, model),
        "export": ("export", project, reset_work_path("exported"), "--format", "coco"),
        "detect": ("detect", model, source),
        "detect and save": ("detect", model, source, "--out", reset_work_path("detected")),
        "pack": ("pack", project, pack := reset_work_path("packed") / "features.boxwright"),
        "unpack": ("merge", reset_work_path("colleague"), pack),
        "merge": ("merge", project, pack),
        "export-model": ("export-model", model, WORK_DIRECTORY / "features.onnx"),
    }
    for name, arguments in commands.items():
        seconds[name] = run_boxwright(*arguments)[0]
    for name, value in seconds.items():
        print_metrics(f"{source.name} command line, {name}", seconds=value)


def measure_window(source, model):
    clear_results()
    app, exported, detected = (
        TimedWindow(source.name),
        reset_work_path("exported"),
        reset_work_path("detected"),
    )
    measure = app.measure

    def import_all():
        app.drop_paths(source)
        confirm = app.wait_for_dialog(ImportDialog).confirm_button
        wait_until(confirm.isEnabled)
        app.click_widget(confirm)

    measure("import", import_all, lambda: not app.find_dialogs() and app.is_idle())
    data, training = app.go_to_page(Page.DATA), app.window.project.training
    for view in ("boxes", "charts", "findings"):
        measure(view, data.views.buttons[view].click)

    launcher = (train := app.window.get_page(Page.TRAIN)).launcher
    launcher.initial_weights.set_source(str(WEIGHTS))
    measure("what Train will do", lambda: app.go_to_page(Page.TRAIN), launcher.button.isEnabled)
    measure(
        "first step", launcher.button.click, lambda: train.curves.panels["lbox"].series[0].count
    )
    measure("stop", launcher.button.click, lambda: not training.is_running)

    app.wait_until_idle()
    shutil.copy(model, get_model_in_use(app.session.project))
    training.runs_changed.emit()
    app.wait_until_idle()
    scores = app.window.get_page(Page.REVIEW).scores
    measure("evaluate", lambda: app.go_to_page(Page.REVIEW), scores.summary.headline.isVisible)
    importer = ImportController(app.window.shell, app.session, data)
    measure("export", lambda: importer.export_dataset(exported, "coco"), app.find_dialogs)
    app.answer_message()
    batch_view = app.go_to_page(Page.DETECT).images
    measure(
        "count",
        lambda: app.drop_paths(source),
        lambda: (t := batch_view.results.summary) and not t.pending_count,
    )
    app.wait_until_idle()

    def save_results():
        detected.mkdir()
        app.click_widget(batch_view.save_button)
        app.wait_for_dialog().accept()
        app.select_path(detected)

    def write_pack():
        packed.unlink(missing_ok=True)
        app.window.shell.actions[ActionId.PACK].trigger()
        app.select_path(packed)

    def compare_pack():
        app.window.shell.actions[ActionId.MERGE].trigger()
        app.select_path(packed)

    packed = WORK_DIRECTORY / "features.boxwright"
    for name, action in (("save the counts", save_results), ("pack", write_pack)):
        measure(name, action, app.find_dialogs)
        app.answer_message()
    measure("compare", compare_pack, lambda: app.find_dialogs(MergeDialog))
    measure("merge", app.wait_for_dialog().accept, lambda: not app.find_dialogs())
    app.window.close()


if __name__ == "__main__":
    parts = {"command-line": measure_commands, "window": measure_window}
    parser = make_parser(__doc__, parts)
    parser.add_argument("--model", type=Path, help="a model of BCCD, to not train one")
    options = parser.parse_args()
    if "window" in options.parts:
        configure_application(application := QApplication([]))
        collect_garbage_on_gui_thread(application)
    for part in options.parts:
        for copies in (1, 10):
            parts[part](create_dataset(copies), options.model or ensure_model())
