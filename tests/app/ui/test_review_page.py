import shutil

from PIL import Image
from PySide6.QtTest import QTest

from app.domain.labels import Split
from app.services.datasets.leaks import check_splits
from app.services.labelling import edits
from app.services.project.projects import open_project
from app.services.review import audit
from app.ui.shell import Page
from tests.support.driver import LEFT_BUTTON, click_tile, wait_until
from tests.support.projects import fill_project
from tests.support.synthetic_images import draw_shapes
from yolocore.data.sample import Sample
from yolocore.inference.detector import Detector


def test_a_mistake_is_filtered_by_matrix_cell_opened_and_corrected(trained):
    session = trained.session
    box = next(
        box
        for image_id in session.image_ids[24:]
        for box in session.store.get_image_boxes(image_id)
        if box.class_id == 1
    )
    session.apply_edit(edits.reclass_boxes([box.id], 2))
    scores = trained.go_to_page(Page.REVIEW).scores
    wait_until(scores.summary.isVisible)
    assert scores.summary.headline.text().startswith("Finds ")
    assert "mAP50 is likely" in scores.summary.detail.text()
    scores.figures.setCurrentIndex(2)
    matrix, grid = scores.figures.matrix, scores.mistakes.grid
    QTest.mouseClick(
        matrix.viewport(), LEFT_BUTTON, pos=matrix.visualRect(matrix.model().index(1, 0)).center()
    )
    assert [mistake.xyxy for mistake in scores.mistakes.visible_mistakes] == [box.xyxy]
    click_tile(grid, 0)
    trained.click_widget(scores.mistakes.open_button)
    assert trained.window.current_page == Page.LABEL
    assert trained.canvas.selected == {box.id}
    trained.go_to_page(Page.REVIEW)
    trained.click_widget(scores.mistakes.accept_button)
    assert session.store.get_boxes([box.id]) == [box]


def test_two_runs_are_compared_on_the_same_images(trained):
    runs_directory = trained.session.project.runs_directory
    shutil.copytree(runs_directory / "run-1", runs_directory / "run-2")
    scores = trained.go_to_page(Page.REVIEW).scores
    trained.select_option(
        scores.comparison_run,
        next(path for path in runs_directory.glob("run-*") if path != scores.run.value),
    )
    wait_until(lambda: "Run 2: " in scores.summary.detail.text())
    assert len(scores.figures.history.listDataItems()) == 2
    first, second = scores.figures.classes.topLevelItem(0).text(6).split(" / ")
    assert first == second


def test_audit_ranks_a_deleted_label_first(labelled, shapes_model, monkeypatch):
    detector = Detector.load(shapes_model)  # the service's tests cover fold training
    monkeypatch.setattr(audit, "_train_fold_model", lambda *_: detector)
    labelled.session.apply_edit(
        edits.delete_boxes([labelled.session.store.get_image_boxes(1)[0].id])
    )
    page = labelled.go_to_page(Page.REVIEW)
    labelled.click_widget(page.views.buttons[page.audit])
    assert not page.audit.rerun_button.isVisible()
    labelled.click_widget(page.audit.button)
    labelled.answer_message("Start from random weights")
    wait_until(page.audit.suspects.isVisible)
    assert page.audit.rerun_button.isVisible()
    assert [mistake.image_id for mistake in page.audit.suspects.visible_mistakes[:1]] == [1]


def test_summary_reports_leakage_and_a_corrupt_image(trained, shapes, tmp_path):
    project, original = trained.session.project, shapes[0][0]
    with Image.open(original.path) as image:
        image.save(tmp_path / "resaved.jpg", quality=93)
    (damaged,) = draw_shapes(tmp_path / "more", 1, seed=9)
    copy = Sample.of(tmp_path / "resaved.jpg", original.xyxy, original.classes)
    fill_project(project, [copy, damaged], split=Split.VAL)
    damaged.path.write_bytes(b"gone")
    summary = trained.go_to_page(Page.REVIEW).scores.summary
    wait_until(summary.isVisible)
    assert "1 of the 10 images in val has a copy" in summary.splits.text.text()
    trained.click_widget(summary.skipped.button)
    assert damaged.path.name in trained.wait_for_dialog().text()
    trained.answer_message()
    trained.click_widget(summary.splits.button)
    wait_until(lambda: check_splits(project) is None)


def test_too_few_images_offer_a_link_to_the_label_page(app, shapes, shapes_model, tmp_path):
    with open_project(tmp_path / "project", create=True) as project:
        fill_project(project, shapes[0][:12])
    shutil.copytree(shapes_model.parent, project.runs_directory / "run-1")
    app.open_path(project.directory)
    scores = app.go_to_page(Page.REVIEW).scores
    wait_until(lambda: "Label 3 more" in scores.message.text())
    app.click_widget(scores.label_page_button)
    assert app.window.current_page == Page.LABEL
