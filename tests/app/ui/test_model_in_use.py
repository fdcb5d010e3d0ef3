import shutil
import threading

from app.services.system.model_queue import Priority
from app.ui.shell import Page
from tests.support.driver import wait_until
from yolocore.weights.model_file import load_model


def test_a_copied_run_becomes_active_on_all_pages_only_when_selected(trained):
    project = trained.window.project
    runs_directory = trained.session.project.runs_directory
    first_model = wait_until(lambda: project.assistant.model)
    shutil.copytree(runs_directory / "run-1", runs_directory / "run-2", copy_function=shutil.copy)
    project.training.runs_changed.emit()
    detect_page, panel = trained.go_to_page(Page.DETECT), trained.go_to_page(Page.TRAIN).runs
    trained.wait_until_idle()
    assert project.assistant.model == first_model
    assert detect_page.model.choice.path == first_model
    assert [panel.list.topLevelItem(row).text(0) for row in (0, 1)] == ["Run 2", "Run 1 · in use"]

    assert detect_page.model.models.currentText() == "Run 1 · in use"
    assert detect_page.model.name == "Run 1"

    trained.click_widget(panel.use_button)
    second_model = runs_directory / "run-2/model.safetensors"
    wait_until(lambda: project.assistant.model == detect_page.model.choice.path == second_model)
    assert not panel.use_button.isVisible()


def test_saved_and_project_models_are_listed_without_a_project(trained, tmp_path):
    model = trained.go_to_page(Page.DETECT).model
    project_model = model.choice.path
    trained.trigger_menu_entry(model.menu, "Save this model")
    trained.select_path(tmp_path / "shapes.safetensors")
    trained.answer_message()
    assert load_model(tmp_path / "shapes.safetensors").card == load_model(project_model).card
    trained.window.set_project(None)
    models = trained.go_to_page(Page.DETECT).model.models
    wait_until(lambda: models.findText("project") >= 0)
    trained.drop_paths(tmp_path / "shapes.safetensors")
    trained.select_option(models, project_model)
    assert models.findText("shapes.safetensors") >= 0


def test_the_status_bar_lists_running_and_waiting_jobs(app):
    jobs, release = app.window.shell.jobs, threading.Event()
    try:
        training = jobs.start(
            app, lambda job: release.wait(), title="Training", priority=Priority.LONG
        )
        wait_until(lambda: jobs.queue.holder is training.device_lease)
        jobs.start(app, lambda job: None, title="Auditing", priority=Priority.LONG)
        wait_until(lambda: app.window.status.text.text() == "Auditing (waiting)  ·  Training")
    finally:
        release.set()


def test_detect_prompts_before_downloading_published_weights(app, shapes):
    page = app.go_to_page(Page.DETECT)
    app.drop_paths(shapes[1][0].path)
    assert "GPL" in app.answer_message("Cancel")
    assert page.images.results.batch is None
