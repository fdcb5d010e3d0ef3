"""The subprocess of `test_kills`. It repeats one operation, and prints the completed count."""

import itertools
import shutil
import sys
from pathlib import Path

from app.services.project.projects import open_project
from tests.support.projects import import_source, write_file
from tests.support.synthetic_images import write_blank_image

IMAGES_PER_IMPORT = 40
# It rebuilds a parent table, as a batch migration does, and can be applied repeatedly.
REBUILD_MIGRATION = """
from alembic import op
revision, down_revision = "9999", "{}"
def upgrade():
    with op.batch_alter_table("images", recreate="always"):
        pass
    op.execute("CREATE TRIGGER IF NOT EXISTS again AFTER UPDATE ON alembic_version BEGIN "
               "UPDATE alembic_version SET version_num = old.version_num; END")
"""


def report_iterations():
    for count in itertools.count():
        print(count, flush=True)
        yield count


def open_window(project_directory):
    from PySide6.QtWidgets import QApplication

    from app.ui.window import MainWindow
    from tests.support.driver import WindowDriver

    QApplication([])
    driver = WindowDriver(MainWindow())
    driver.open_path(project_directory)
    return driver


def draw_boxes(project_directory):
    driver = open_window(project_directory)
    for count in report_iterations():
        mark_count = len(driver.canvas.marks)
        driver.press_keys("W")
        driver.drag_mouse((1, 1), (10 + count % 50, 20))
        assert len(driver.canvas.marks) == mark_count + 1


def merge_classes(project_directory):
    from app.services.labelling import class_edits

    session = open_window(project_directory).session
    session.apply_edit(class_edits.delete_class(session.store, session.add_class("unused")))
    session.apply_edit(class_edits.merge_classes(session.store, 2, 1))
    for count in report_iterations():
        source_id, target_id = next(iter(session.classes)), session.add_class(f"class {count}")
        session.project.create_backup("before a bulk change")
        assert session.apply_edit(class_edits.merge_classes(session.store, source_id, target_id))


def import_datasets(project_directory):
    project = open_project(project_directory)
    for count in report_iterations():
        source = project_directory.parent / f"set{count}"
        for index in range(IMAGES_PER_IMPORT):
            write_file(
                write_blank_image(source / f"{count}-{index}.png", (8, 8)).with_suffix(".txt"),
                "0 .5 .5 .5 .5",
            )
        import_source(project, source)


def migrate_store(project_directory):
    from app.storage import schema, upgrade

    project = open_project(project_directory)
    scripts = shutil.copytree(upgrade.MIGRATIONS, project_directory.parent / "migrations")
    write_file(scripts / "versions/9999_rebuild.py", REBUILD_MIGRATION.format(schema.REVISION))
    upgrade.run_migrations(project.store.database, scripts)
    for _ in report_iterations():
        project.create_backup("before upgrade")
        upgrade.run_migrations(project.store.database, scripts)


def write_checkpoints(project_directory):
    from app.services.training.train import train_project
    from yolocore.training import loop
    from yolocore.training.events import RunStarted, Step
    from yolocore.training.settings import TrainOptions

    loop.CHECKPOINT_SECONDS, steps = 0, report_iterations()
    options = TrainOptions(image_size=64, epochs=10_000, device="cpu")
    train_project(
        open_project(project_directory),
        options,
        lambda event: isinstance(event, RunStarted | Step) and next(steps),
    )


if __name__ == "__main__":
    globals()[sys.argv[1]](Path(sys.argv[2]))
