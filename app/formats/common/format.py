"""The interface of a label format, and the base class of its reader."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from app.domain.datasets import Dataset, ExportImage, LabelEntry, Problem
from app.domain.labels import Split
from app.formats.common.class_names import ClassNameResolver
from app.formats.common.image_index import NoImageError
from app.formats.common.label_file import LabelFile
from app.formats.common.layouts import LayoutGroup
from app.formats.common.source import ImportSource
from app.formats.common.split_names import SPLIT_DIRECTORIES
from app.formats.common.text import LabelFileError
from app.formats.directory_scan import get_suffix
from yolocore.errors import InputError
from yolocore.language import tr, tr_n

DEFAULT_CLASS = "object"  # of the boxes in a file that has no classes
_MAX_REPORTED_IMAGES = 20


class FormatReader:
    """Reads all of a dataset's files of one format into `dataset`, one file after another."""

    def __init__(self, source: ImportSource, class_names: ClassNameResolver) -> None:
        self.source, self.class_names = source, class_names
        self.dataset = Dataset()
        self.layout_groups: list[LayoutGroup] = []  # entries whose layout needs validation
        self.auxiliary_files: set[Path] = set()  # auxiliary files that no format recognized
        self.ignored_region_count = 0
        self.fatal_errors: list[InputError] = []  # raised if no labels are read at all

    def can_read(self, file: LabelFile) -> bool:
        """Return whether `file` has this format's structure."""
        raise NotImplementedError

    def read_file(self, file: LabelFile) -> None:
        """Add the labels of `file`, or raise `LabelFileError` or `NoImageError` and add none."""
        raise NotImplementedError

    def finish_dataset(self) -> None:
        """Run the steps that depend on all files."""

    def reject_file(
        self, file: LabelFile, error: LabelFileError | NoImageError, is_fatal: bool = True
    ) -> None:
        """Report `file` as unread. An `error` in a sidecar file is never fatal."""
        cause = error.cause if isinstance(error, LabelFileError) else str(error)
        self.dataset.problems.append(Problem(file.path, tr("Not imported: {cause}", cause=cause)))
        self.dataset.unread.append(file.path)
        if isinstance(error, NoImageError):
            self.dataset.has_missing_images = True
        elif is_fatal and not self.source.is_named_after_an_image(file.path):
            self.fatal_errors.append(error)

    def is_blank_sidecar(self, file: LabelFile) -> bool:
        """Return whether `file` is an image's empty .txt, which is valid in several formats."""
        is_blank = file.is_plain_text and not file.first_row and not file.load_error
        return (
            is_blank
            and get_suffix(file.name) == ".txt"
            and self.source.is_named_after_an_image(file.path)
        )

    def find_sidecar_image(self, file: LabelFile, stated: str = "") -> Path:
        """Return the image of the sidecar `file`. `stated` is the image name in its content."""
        return self.source.index.find_sidecar_image(
            self.source.label_candidates[file.path], file.stem, stated
        )

    def add_entries(
        self, file: LabelFile, entries: Sequence[tuple[str, LabelEntry]]
    ) -> list[LabelEntry]:
        """Resolve the image reference of each of `entries`, and add the entries to the dataset.

        Until this call, an entry's `image` is the label file. A missing image becomes a problem.
        """
        file_split, matched = self.source.get_file_split(file.path), []
        for split in dict.fromkeys(entry.split for _, entry in entries):
            split_entries = [
                (reference, entry) for reference, entry in entries if entry.split == split
            ]
            names = [reference for reference, _ in split_entries]
            images = find_images(self.source, file.path, names, split or file_split, self.dataset)
            matched += [(entry, images[name]) for name, entry in split_entries if name in images]
        for entry, image in matched:
            entry.image, entry.split = image, entry.split or file_split
            self.dataset.entries.append(entry)
        return [entry for entry, _ in matched]

    def add_unlabelled(self, file: LabelFile, references: Collection[str]) -> None:
        """Record the image `references` that `file` lists without annotations."""
        split = self.source.get_file_split(file.path)
        matches = self.source.index.resolve_references(
            references, self.source.label_candidates[file.path], split
        )
        self.dataset.unlabelled |= {
            path: split for path in matches.values() if isinstance(path, Path)
        }

    def report_skipped(self, file: LabelFile, kinds: Counter[str]) -> None:
        """Report the annotations of `file` that have no area, such as points and lines."""
        if kinds:
            message = tr_n(
                "Not imported: {count:,} annotation without an area ({kinds}).",
                "Not imported: {count:,} annotations without an area ({kinds}).",
                kinds.total(),
                kinds=", ".join(sorted(kinds)),
            )
            self.dataset.problems.append(Problem(file.path, message))


def find_images(
    source: ImportSource,
    file: Path,
    references: Collection[str],
    split: Split | None,
    dataset: Dataset,
) -> dict[str, Path]:
    """Return the image of each of `references`, and report missing ones in `dataset`."""
    matches = source.index.resolve_references(
        references, source.label_candidates[file], split, file.stem
    )
    missing = {name: error for name, error in matches.items() if isinstance(error, NoImageError)}
    dataset.has_missing_images |= bool(missing)
    causes = [
        tr("One of its {total:,} images was left out: {cause}", total=len(matches), cause=error)
        if len(matches) > 1
        else tr("Not imported: {cause}", cause=error)
        for error in list(missing.values())[:_MAX_REPORTED_IMAGES]
    ]
    if (remaining_count := len(missing) - _MAX_REPORTED_IMAGES) > 0:
        causes.append(
            tr_n(
                "{count:,} more image was not found.",
                "{count:,} more images were not found.",
                remaining_count,
            )
        )
    dataset.problems += [Problem(file, cause) for cause in causes]
    return {name: image for name, image in matches.items() if isinstance(image, Path)}


def get_subset_name(image: ExportImage) -> str:
    """Return the split of `image` as COCO and CVAT name it."""
    return image.split or "default"


def get_split_directory(image: ExportImage) -> str:
    """Return the directory of `image` in a format that requires a split."""
    return SPLIT_DIRECTORIES[image.split or Split.TRAIN]


@dataclass(frozen=True)
class DatasetExport:
    """The input of a writer. The images are already in `directory`."""

    classes: Sequence[str]
    images: Sequence[ExportImage]
    directory: Path


@dataclass(frozen=True)
class FormatWriter:
    get_image_path: Callable[[ExportImage], str]  # relative to the export directory
    write_labels: Callable[[DatasetExport], None]
    supports_crowds: bool = False


@dataclass(frozen=True)
class LabelFormat:
    name: str  # on the command line
    title: str
    reader: type[FormatReader] | None = None
    writer: FormatWriter | None = None
