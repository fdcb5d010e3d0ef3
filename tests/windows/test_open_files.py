"""Files with an open handle, which only Windows refuses to replace or delete."""

import stat
import sys
import threading

import psutil
import pytest

from app.domain.errors import DamagedStoreError, describe_error
from app.services.project import projects
from app.storage import backups
from yolocore.files import remove_directory, replace_atomically, write_atomically

windows_only = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows' file locking")


@pytest.fixture
def run(tmp_path):
    for name in ("a.json", "batches/1.jpg", "steps.csv", "z.json"):
        write_atomically(tmp_path / "runs/run-1" / name, b"old")
    return tmp_path / "runs/run-1"


def test_an_error_names_the_target_and_not_the_temporary_file(tmp_path):
    (tmp_path / "taken.csv/inside").mkdir(parents=True)
    with pytest.raises(OSError, match=r"taken\.csv") as raised:
        write_atomically(tmp_path / "taken.csv", b"new")
    assert "partial" not in describe_error(raised.value) + str(raised.value)
    with pytest.raises(FileNotFoundError, match=r"unwritten\.csv"):
        replace_atomically(tmp_path / "unwritten.csv")(lambda: None)()
    assert list(tmp_path.iterdir()) == [tmp_path / "taken.csv"]


@windows_only
def test_an_open_file_is_named_and_keeps_its_content(run):
    with (run / "steps.csv").open() as open_file, pytest.raises(PermissionError) as raised:
        write_atomically(run / "steps.csv", b"new")
    assert describe_error(raised.value).startswith(f"{open_file.name} is open in another program")
    assert (run / "steps.csv").read_bytes() == b"old"
    assert list(run.glob(".*")) == []


def test_a_file_that_is_briefly_open_is_replaced(run):
    (scanner := threading.Timer(0.05, (run / "steps.csv").open().close)).start()
    write_atomically(run / "steps.csv", b"new")
    scanner.join()
    assert (run / "steps.csv").read_bytes() == b"new"


def test_removing_a_directory_deletes_read_only_files_and_earlier_leftovers(run):
    (run / "a.json").chmod(stat.S_IREAD)
    write_atomically(run.parent / ".0123abcd.removed/model", b"")
    write_atomically(run.parent / "run-2/model", b"")
    remove_directory(run)
    assert [path.name for path in run.parent.iterdir()] == ["run-2"]


@windows_only
def test_a_directory_with_an_open_file_stays_intact(run):
    before = sorted(run.rglob("*"))
    with (run / "steps.csv").open() as open_file, pytest.raises(PermissionError) as raised:
        remove_directory(run)
    assert raised.value.filename == open_file.name
    assert sorted(run.rglob("*")) == before


def test_a_damaged_store_is_closed_and_can_be_restored(project):
    project.create_backup("daily")
    project.close()
    store = project.directory / projects.STORE_NAME
    store.write_bytes(b"damaged" * 999)
    with pytest.raises(DamagedStoreError) as raised:  # its traceback keeps the frames alive
        projects.open_project(project.directory)
    if sys.platform != "win32":
        assert str(store) not in [file.path for file in psutil.Process().open_files()]
    projects.restore_backup(project.directory, projects.find_good_backup(project.directory))
    assert backups.is_intact(store) is True
    assert "damaged" in str(raised.value)


def test_an_old_backup_that_is_open_does_not_stop_a_new_one(project):
    first = backups.make_backup(project.store.database, "daily")
    with first.open("rb"):
        for _ in range(backups.MAX_PER_REASON):
            project.create_backup("daily")
    project.create_backup("daily")
    assert len(projects.list_backups(project.directory)) == backups.MAX_PER_REASON
