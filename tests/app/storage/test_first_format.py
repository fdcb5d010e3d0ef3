"""Migration 0002, on a project as the first release wrote it."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from PIL import Image

from app.services.project.projects import open_project
from app.storage import schema
from tests.support.projects import ROOT
from tests.support.synthetic_images import find_bright_box
from yolocore.images import read_image

XMP = b'<rdf:Description tiff:Orientation="6"/>'
WHITE_BOX = (86, 53, 112, 79)  # the box on picture0.jpg


@pytest.fixture
def directory(tmp_path):
    return shutil.copytree(ROOT / "tests/compatibility/format_1", tmp_path / "project")


def run_sql(directory, statement):
    with closing(sqlite3.connect(directory / "project.sqlite")) as connection, connection:
        return connection.execute(statement).fetchall()


def replace_first_image(directory):
    image = Image.new("RGB", (128, 96))
    image.paste("white", WHITE_BOX)
    image.save(directory / "images/picture0.jpg", xmp=XMP, quality=98)


def test_migration_to_the_current_schema_keeps_every_row(directory):
    tables = ("folders", "images", "classes", "boxes", "suggestions")
    before = {table: run_sql(directory, f"SELECT * FROM {table}") for table in tables}
    with open_project(directory) as project, project.store.database.open_connection() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []
    for table, rows in before.items():
        assert [row[: len(rows[0])] for row in run_sql(directory, f"SELECT * FROM {table}")] == rows


def test_the_tenths_of_a_video_become_one_clip(directory):
    run_sql(directory, "UPDATE images SET clip = 'walk-1a2b3c/' || id WHERE id < 3")
    run_sql(directory, "UPDATE images SET clip = 'live/88' WHERE id = 3")
    with open_project(directory) as project:
        clips = [image.clip for image in project.store.iter_images([1, 2, 3, 4])]
    assert clips == ["walk-1a2b3c", "walk-1a2b3c", "live/88", None]


@pytest.mark.parametrize("is_missing_at_first", [False, True])
def test_boxes_drawn_without_xmp_orientation_are_rotated(directory, is_missing_at_first):
    replace_first_image(directory)
    if is_missing_at_first:
        (directory / "images").rename(directory / "away")
        open_project(directory).close()
        (directory / "away").rename(directory / "images")
    for _ in range(2):
        with open_project(directory) as project:
            image, (box,) = next(project.store.iter_labels([1]))
        assert image.width == 96
        assert image.height == 128
        assert box.xyxy == find_bright_box(read_image(image.path))


def test_boxes_drawn_with_xmp_orientation_are_unchanged(directory):
    replace_first_image(directory)
    run_sql(directory, "UPDATE images SET width = 96, height = 128, orientation = 6 WHERE id = 1")
    with open_project(directory) as project:
        assert project.store.get_image_boxes(1)[0].xyxy == WHITE_BOX
