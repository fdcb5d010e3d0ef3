"""Image lists such as train.txt, and the splits that they assign."""

from collections.abc import Iterable
from pathlib import Path

from app.domain.datasets import Dataset, Problem
from app.domain.labels import Split
from app.formats.common.format import find_images
from app.formats.common.label_file import LabelFile
from app.formats.common.source import ImportSource
from app.formats.common.split_names import parse_split
from app.formats.directory_scan import get_suffix
from yolocore.images import IMAGE_SUFFIXES
from yolocore.language import tr_n

ListedSplits = list[tuple[Path, Split, list[Path]]]  # list file, split, images


def is_image_list(source: ImportSource, file: LabelFile) -> bool:
    rows = [row.strip() for row in file.head.splitlines()[:50] if row.strip()]
    image_count = sum(
        get_suffix(row) in IMAGE_SUFFIXES or source.index.has_image(row) for row in rows
    )
    return "ImageSets" in file.path.parts or (file.is_plain_text and 2 * image_count > len(rows))


def read_image_list(
    source: ImportSource, file: LabelFile, split: Split, report: Dataset
) -> list[Path]:
    # Some lists put the label file after the image.
    rows = [
        row if source.index.has_image(row) else _get_first_path(row) for _, row in file.iter_rows()
    ]
    return list(find_images(source, file.path, rows, split, report).values())


def get_list_split(source: ImportSource, file: Path) -> Split | None:
    """Return the split of the list `file`. VOC's per-class lists (cat_train.txt) have none."""
    return parse_split(file.stem) if "ImageSets" in file.parts else source.get_file_split(file)


def select_preferred_lists(files: Iterable[Path]) -> list[Path]:
    """Return the `files` in Pascal VOC's Main directory, which are for detection, or else all."""
    files = list(files)
    return [file for file in files if file.parent.name.lower() == "main"] or files


def merge_splits(
    source: ImportSource, lists: ListedSplits, report: Dataset
) -> dict[Path, Split | None]:
    """Return the split of each image in `lists`, or None if it is listed in several."""
    splits: dict[Path, Split | None] = {}
    conflicts: dict[Path, Path] = {}
    for file, split, images in lists:
        for image in images:
            if splits.setdefault(image, split) != split:
                splits[image], conflicts[image] = None, file
    unassigned = [
        file for image, file in conflicts.items() if not source.get_image_split(image, None)
    ]
    if unassigned:
        message = tr_n(
            "{count:,} image is listed in two splits. It will be split anew.",
            "{count:,} images are listed in two splits. They will be split anew.",
            len(unassigned),
        )
        report.problems.append(Problem(unassigned[0], message))
    if directory_split_count := len(conflicts) - len(unassigned):
        report.notes.append(
            tr_n(
                "{count:,} image is listed in two splits, and gets that of its folder.",
                "{count:,} images are listed in two splits, and get that of their folder.",
                directory_split_count,
            )
        )
    return splits


def _get_first_path(row: str) -> str:
    first = row.split()[0]
    return first if get_suffix(first) in IMAGE_SUFFIXES else row
