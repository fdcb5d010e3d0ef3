import shutil
import sys
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from app.domain.errors import DamagedStoreError
from app.domain.labels import Box
from app.services.labelling import class_edits, edits
from app.services.project import projects
from app.services.project.projects import open_project
from app.storage import backups, schema, upgrade
from app.storage.database import Database
from tests.support.processes import run_until_killed
from tests.support.projects import fill_project, read_class_names, read_labels, write_file
from yolocore.errors import InputError

MIGRATION = """
import sqlalchemy as sa
from alembic import op
revision, down_revision = "9999", "{}"
def upgrade():
    with op.batch_alter_table("images", recreate="always") as images:
        images.add_column(sa.Column("note", sa.Text))
    {}
"""


@pytest.fixture
def filled(project, shapes):
    fill_project(project, shapes[1])
    return project


def add_migration(tmp_path, statement="pass"):
    scripts = shutil.copytree(upgrade.MIGRATIONS, tmp_path / "migrations")
    write_file(scripts / "versions/9999_later.py", MIGRATION.format(schema.REVISION, statement))
    return scripts


def test_the_migrations_make_the_schema(tmp_path):
    database = Database(write_file(tmp_path / "empty.sqlite", ""))
    upgrade.run_migrations(database)
    assert ScriptDirectory(str(upgrade.MIGRATIONS)).get_current_head() == schema.REVISION
    with closing(database), database.open_connection() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []
        assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "delete"


def test_a_batch_migration_keeps_child_rows(filled, tmp_path):
    before = read_labels(filled)
    upgrade.run_migrations(filled.store.database, add_migration(tmp_path))
    assert read_labels(filled) == before


def test_a_migration_that_breaks_a_foreign_key_is_rolled_back(filled, tmp_path):
    before = read_labels(filled)
    with pytest.raises(InputError, match="unchanged"):
        upgrade.run_migrations(
            filled.store.database, add_migration(tmp_path, 'op.execute("DELETE FROM images")')
        )
    assert read_labels(filled) == before


def test_an_upgrade_is_backed_up_first(filled, tmp_path, monkeypatch):
    filled.close()
    monkeypatch.setattr(upgrade, "MIGRATIONS", add_migration(tmp_path))
    monkeypatch.setattr(upgrade, "REVISION", "9999")
    open_project(filled.directory).close()
    assert [backup.reason for backup in projects.list_backups(filled.directory)] == [
        "before upgrade"
    ]


def test_a_newer_project_is_refused_untouched(filled, tmp_path):
    upgrade.run_migrations(filled.store.database, add_migration(tmp_path))
    filled.close()
    before = filled.store.database.path.read_bytes()
    with pytest.raises(InputError, match="newer Boxwright"):
        open_project(filled.directory)
    assert filled.store.database.path.read_bytes() == before


def test_one_editor_at_a_time_and_a_crash_leaves_no_lock(tmp_path):
    script = (
        "import sys, pathlib; from app.services.project.projects import open_project\n"
        "held = open_project(pathlib.Path(sys.argv[1]), create=True); print(flush=True); input()"
    )
    with run_until_killed(script, tmp_path):
        with pytest.raises(InputError, match="open in another"):
            open_project(tmp_path)
        open_project(tmp_path, edit=False).close()
    open_project(tmp_path).close()


@pytest.mark.parametrize(
    ("pragma", "message"),
    [("max_page_count = 1", "disk is full"), ("query_only = ON", "read-only")],
)
def test_a_failed_write_reports_its_cause_and_is_rolled_back(filled, pragma, message):
    store, before = filled.store, read_labels(filled)
    with store.database.open_connection() as connection:
        connection.exec_driver_sql(f"PRAGMA {pragma}")
    with pytest.raises(InputError, match=message):
        store.apply_edit(
            edits.merge_edits(
                edits.delete_boxes([1]),
                edits.add_boxes(store.get_image(1), [Box(1, 1, (1, 1, 9, 9))] * 3000),
            )
        )
    assert read_labels(filled) == before


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot delete an open file")
def test_a_write_to_a_deleted_store_names_the_file(filled):
    edit = edits.delete_boxes([1])
    shutil.rmtree(filled.directory)
    with pytest.raises(InputError, match=r"project.sqlite"):
        filled.store.apply_edit(edit)


def test_class_ids_are_never_reused_and_names_stay_unique(filled):
    store = filled.store
    first = store.apply_edit(class_edits.add_class(store, " 猫 "))
    with pytest.raises(InputError, match="already"):
        class_edits.rename_class(store, 1, "猫")
    store.apply_edit(first.inverse)
    assert (
        store.apply_edit(class_edits.add_class(store, "猫")).new_ids["classes"]
        > first.new_ids["classes"]
    )
    assert read_class_names(filled) == ["disc", "square", "猫"]


def test_backups_are_daily_and_pruned(filled):
    for _ in range(10):
        projects.create_daily_backup(filled)
        filled.create_backup("before import")
    reasons = [backup.reason for backup in projects.list_backups(filled.directory)]
    assert reasons.count("daily") == 1
    assert reasons.count("before import") == backups.MAX_PER_REASON


@pytest.mark.parametrize(
    "damage", [b"", b"not a database" * 100, None], ids=["emptied", "overwritten", "cut off"]
)
def test_a_damaged_store_is_kept_and_the_newest_good_backup_restores_it(filled, damage):
    before, store = read_labels(filled), filled.store.database.path
    filled.create_backup("daily")
    filled.create_backup("daily")
    filled.close()
    projects.list_backups(filled.directory)[0].path.write_bytes(b"also damaged" * 100)
    damage = store.read_bytes()[:20_000] if damage is None else damage
    store.write_bytes(damage)
    with pytest.raises(DamagedStoreError):
        open_project(filled.directory)
    projects.restore_backup(filled.directory, projects.find_good_backup(filled.directory))
    with open_project(filled.directory) as restored:
        assert read_labels(restored) == before
    assert projects.list_backups(filled.directory)[0].path.read_bytes() == damage
