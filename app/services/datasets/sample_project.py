"""The project behind "Try the sample"."""

from pathlib import Path

from app.domain.datasets import ImageRecord
from app.domain.labels import ImageState
from app.domain.progress import SILENT, Progress
from app.services.datasets.image_files import read_image_metadata
from app.services.datasets.sample_images import PAINTERS, draw_meadow
from app.services.project.projects import open_project
from app.storage.bulk_insert import insert_records

IMAGE_COUNT = 48
UNLABELLED_COUNT = 8


def create_sample_project(directory: Path, progress: Progress = SILENT) -> Path:
    """Create the sample project in `directory`, with its last few images unlabelled."""
    (directory / "images").mkdir(parents=True, exist_ok=True)
    records = []
    for number in progress.iterate("Painting", range(1, IMAGE_COUNT + 1)):
        image, boxes = draw_meadow(number)
        path = directory / "images" / f"meadow-{number}.jpg"
        image.save(path, quality=92)
        is_labelled = number <= IMAGE_COUNT - UNLABELLED_COUNT
        records.append(
            ImageRecord(read_image_metadata(path), boxes, ImageState.LABELLED)
            if is_labelled
            else ImageRecord(read_image_metadata(path))
        )
    with open_project(directory, create=True) as project:
        insert_records(project.store, records, list(PAINTERS))
    return directory
