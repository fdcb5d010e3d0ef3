"""Dataset parsing: each file is dispatched to the format that recognizes it, or is reported."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from app.domain.datasets import Dataset, LabelEntry, Problem
from app.domain.labels import Split
from app.formats.common import split_lists
from app.formats.common.class_lists import ClassList, is_list_name, read_class_list
from app.formats.common.class_names import ClassNameResolver
from app.formats.common.directories import get_label_directory
from app.formats.common.format import FormatReader
from app.formats.common.image_index import NoImageError
from app.formats.common.layout_resolution import resolve_layouts
from app.formats.common.source import ImportSource
from app.formats.common.text import LabelFileError, count_numbers
from app.formats.directory_scan import LABEL_SUFFIXES, format_file_names, get_suffix, is_binary_file
from app.formats.ignore_patterns import OPAQUE_SUFFIXES, is_prediction_directory
from app.formats.registry import FORMATS
from app.formats.yolo_config import CONFIG_SUFFIXES, read_configs
from yolocore.errors import InputError
from yolocore.language import tr, tr_n

_COCO_KEYS = {"categories", "images", "annotations"}
_LABEL_FILE_NAME = re.compile(r"label|annot|box|coco|instances|region", re.IGNORECASE)
_MAX_REPORTED_FILES = 5  # per suffix and directory; the rest are only counted


@dataclass
class SourceLabels:
    """The labels parsed from a source. Each file is ignored, in `read`, or in `unread`."""

    by_format: dict[str, Dataset] = field(default_factory=dict)
    general: Dataset = field(default_factory=Dataset)  # not specific to a format
    splits: dict[Path, Split | None] = field(default_factory=dict)  # from lists, labelled or not
    read: set[Path] = field(default_factory=set)
    predictions: list[Path] = field(default_factory=list)  # ignored detector output
    boxless: set[Path] = field(default_factory=set)  # unread, but with too few numbers for a box
    is_full_directory: bool = True  # False if only one selected label file was read

    @property
    def unread(self) -> list[Path]:
        return [
            file for dataset in (self.general, *self.by_format.values()) for file in dataset.unread
        ]

    @property
    def has_missing_images(self) -> bool:
        return any(dataset.has_missing_images for dataset in self.by_format.values())

    @property
    def is_complete(self) -> bool:
        """Whether every file that may hold boxes was read, and every label found its image."""
        return not self.has_missing_images and self.boxless.issuperset(self.unread)


def read_labels(source: ImportSource) -> SourceLabels:
    """Read all files of `source`, or only the selected file if that contains labels."""
    labels, class_names = SourceLabels(), ClassNameResolver(source)
    configs = read_configs(source, labels.general)
    labels.general.unread += source.unreadable_directories
    labels.read.update(config.file for config in configs)
    labels.boxless.update(config.file for config in configs)
    class_names.errors += [config.error for config in configs if config.error]
    class_names.lists += [
        ClassList(config.file, config.names, config.directories, config.has_keypoints)
        for config in configs
        if config.names
    ]
    _read_class_lists(source, class_names, labels)
    files = [path for path in source.label_candidates if path not in labels.read]
    selected = source.selected_file
    if selected and selected not in labels.read and not _is_image_list(source, selected):
        files, labels.is_full_directory = [selected] * (selected in files), False

    readers = {
        name: label_format.reader(source, class_names)
        for name, label_format in FORMATS.items()
        if label_format.reader
    }
    # The requested format is tried first, since an empty file matches several.
    ordered_readers = sorted(readers.items(), key=lambda item: item[0] != source.options.format)
    unknown = _dispatch_files(source, files, [reader for _, reader in ordered_readers], labels)
    for reader in readers.values():
        _finish_reader(reader)
    labels.by_format = {name: reader.dataset for name, reader in readers.items()}
    groups = [
        (reader.dataset, group) for reader in readers.values() for group in reader.layout_groups
    ]
    resolve_layouts(source.options, groups, list(labels.by_format.values()))
    fatal_errors = [error for reader in readers.values() for error in reader.fatal_errors]
    errors = chain(fatal_errors, _iter_read_errors(source, unknown))
    has_entries = any(dataset.entries for dataset in labels.by_format.values())
    if not has_entries and (error := next(errors, None)):
        raise error
    _exclude_predictions(labels)

    used = {path for reader in readers.values() for path in reader.auxiliary_files}
    lists = [path for path in unknown if _is_image_list(source, path)]
    listed = [split_list for config in configs for split_list in config.splits]
    listed = listed if labels.is_full_directory else []
    labels.splits = split_lists.merge_splits(
        source, listed or _read_split_lists(source, lists, labels), labels.general
    )
    if class_list := class_names.find_nearest_list(source.root):  # for a dataset without labels
        labels.general.classes += () if has_entries else class_list.names
    labels.read |= used | set(lists)
    _report_unread(source, [path for path in unknown if path not in labels.read], labels)
    labels.read.difference_update(labels.unread, labels.predictions)
    return labels


def _read_class_lists(
    source: ImportSource, class_names: ClassNameResolver, labels: SourceLabels
) -> None:
    for path in filter(is_list_name, source.label_candidates):
        file = source.open_file(path)
        is_other = count_numbers(file.first_row) >= 4 or split_lists.is_image_list(source, file)
        if is_other or source.is_named_after_an_image(path):
            continue
        if file.is_plain_text or (
            path.suffix == ".json" and {"categories"} == file.json_keys & _COCO_KEYS
        ):
            try:
                class_names.lists.append(read_class_list(file))
            except LabelFileError as error:
                class_names.errors.append(error)
                labels.general.problems.append(Problem(path, error.cause))
            labels.read.add(path)


def _dispatch_files(
    source: ImportSource,
    files: Sequence[Path],
    readers: Sequence[FormatReader],
    labels: SourceLabels,
) -> list[Path]:
    """Read each of `files` with the first of `readers` that recognizes it, and return the rest."""
    unknown: list[Path] = []
    prediction_directories = {
        directory
        for directory in source.index.directories.values()
        for name in directory.parts[-3:]
        if is_prediction_directory(name) and name not in source.index.image_directory_names
    }
    for path in source.progress.iterate("Reading labels", files):
        if source.label_candidates[path] in prediction_directories:
            labels.predictions.append(path)
            continue
        file = source.open_file(path) if _is_text(path) else None
        reader = file and next(
            (candidate for candidate in readers if candidate.can_read(file)), None
        )
        if not file or not reader:
            is_coco_results = file and {"image_id", "bbox", "score"} <= file.json_keys
            (labels.predictions if is_coco_results else unknown).append(path)
            continue
        try:
            reader.read_file(file)
            labels.read.add(path)
        except (LabelFileError, NoImageError) as error:
            reader.reject_file(file, error)
    return unknown


def _iter_read_errors(source: ImportSource, paths: Sequence[Path]) -> Iterator[InputError]:
    """Yield the errors of the files in `paths` that gave no text, but are named as labels."""
    for path in paths:
        is_structured = get_suffix(path.name) in (".xml", ".json", ".jsonl", ".csv", ".tsv")
        is_label_name = _LABEL_FILE_NAME.search(path.stem) or source.get_file_split(path)
        is_label_file = is_structured and (is_label_name or path == source.selected_file)
        if is_label_file and not source.is_named_after_an_image(path):
            file = source.open_file(path)
            if file.load_error and not file.head:
                yield file.load_error


def _is_text(path: Path) -> bool:
    suffix = get_suffix(path.name)
    if suffix in LABEL_SUFFIXES or suffix in OPAQUE_SUFFIXES:
        return suffix in LABEL_SUFFIXES
    return not is_binary_file(path)


def _finish_reader(reader: FormatReader) -> None:
    dataset = reader.dataset
    try:
        reader.finish_dataset()
    except InputError as error:
        reader.fatal_errors.append(error)
        files = list(dict.fromkeys(entry.label_file for entry in dataset.entries))
        dataset.problems += [Problem(file, str(error)) for file in files[:1]]
        dataset.unread += files
        dataset.entries.clear()
    if count := reader.ignored_region_count:
        dataset.notes.append(
            tr_n(
                "{count:,} region that the dataset marks to be ignored was left out.",
                "{count:,} regions that the dataset marks to be ignored were left out.",
                count,
            )
        )


def _exclude_predictions(labels: SourceLabels) -> None:
    """Exclude files with scored boxes, unless they are the only labels or are at the label path."""
    datasets = labels.by_format.values()
    files_with_scores = {
        entry.label_file for dataset in datasets for entry in dataset.entries if entry.has_scores
    }
    has_others = any(
        entry.boxes and entry.label_file not in files_with_scores
        for dataset in datasets
        for entry in dataset.entries
    )
    for dataset in datasets:
        scored = [entry for entry in dataset.entries if entry.has_scores]
        prediction_files = {
            entry.label_file for entry in scored if has_others and not _is_at_label_path(entry)
        }
        labels.predictions += sorted(prediction_files)
        if prediction_files:
            dataset.entries = [
                entry for entry in dataset.entries if entry.label_file not in prediction_files
            ]
        if scored_files := [
            entry.label_file for entry in scored if entry.label_file not in prediction_files
        ]:
            dataset.notes.append(
                tr(
                    "The boxes in {names} have scores, so they may be a detector's output. They "
                    "were read as labels: check them before you train.",
                    names=format_file_names(list(dict.fromkeys(scored_files))),
                )
            )


def _is_at_label_path(entry: LabelEntry) -> bool:
    directories = entry.image.parent, get_label_directory(entry.image.parent)
    return entry.label_file.stem == entry.image.stem and entry.label_file.parent in directories


def _is_image_list(source: ImportSource, path: Path) -> bool:
    is_text = (
        get_suffix(path.name) in (".txt", ".list", ".lst", ".csv")
        and path in source.label_candidates
    )
    if not is_text or source.is_named_after_an_image(path):
        return False
    return split_lists.is_image_list(source, source.open_file(path))


def _read_split_lists(
    source: ImportSource, lists: Iterable[Path], labels: SourceLabels
) -> split_lists.ListedSplits:
    named = {path: split for path in lists if (split := split_lists.get_list_split(source, path))}
    listed_splits = []
    for path in split_lists.select_preferred_lists(named):
        try:
            images = split_lists.read_image_list(
                source, source.open_file(path), named[path], labels.general
            )
            listed_splits.append((path, named[path], images))
        except LabelFileError as error:
            labels.general.problems.append(Problem(path, error.cause))
    return listed_splits


def _report_unread(source: ImportSource, files: Sequence[Path], labels: SourceLabels) -> None:
    groups = defaultdict(list)
    for path in files:
        groups[path.parent, path.suffix].append(path)
        if get_suffix(path.name) not in OPAQUE_SUFFIXES and not _has_numbers(source, path):
            labels.boxless.add(path)
    labels.general.unread += files
    for (directory, _), paths in groups.items():
        for path in paths[:_MAX_REPORTED_FILES]:
            cause = _describe_unknown_file(source, path)
            labels.general.problems.append(Problem(path, tr("Not read: {cause}", cause=cause)))
        if remaining := paths[_MAX_REPORTED_FILES:]:
            message = tr_n(
                "Not read: {count:,} more file like those ({names}).",
                "Not read: {count:,} more files like those ({names}).",
                len(remaining),
                names=format_file_names(remaining),
            )
            labels.general.problems.append(Problem(directory, message))


def _describe_unknown_file(source: ImportSource, path: Path) -> str:
    if _is_text(path):
        file = source.open_file(path)
        if file.load_error:
            return file.load_error.cause
        if not file.text.strip():
            return tr("it is empty.")
        if "\0" in file.head:
            return tr("it contains null characters, so it is not a text file.")
        if (
            get_suffix(file.name) == ".json"
            and file.is_plain_text
            and file.head.lstrip()[:1] != "["
        ):
            return tr("it does not begin with a JSON object or array.")
    return tr("it is in no label format that Boxwright knows.")


def _has_numbers(source: ImportSource, path: Path) -> bool:
    if not _is_text(path) or get_suffix(path.name) in CONFIG_SUFFIXES:
        return not _is_text(path)
    file = source.open_file(path)
    return bool(file.load_error) or len(re.findall(r"\d+", file.text[: 2**20])) >= 4
