"""YOLO's `data.yaml` and Darknet's `obj.data`: class names and split locations."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from app.domain.datasets import Dataset, Problem
from app.domain.labels import Split
from app.formats.common.directories import fold_name, get_label_directory
from app.formats.common.label_file import LabelFile
from app.formats.common.source import ImportSource
from app.formats.common.split_lists import ListedSplits, read_image_list
from app.formats.common.split_names import SPLIT_WORDS, parse_split
from app.formats.common.text import LabelFileError
from app.formats.directory_scan import get_suffix
from yolocore.language import tr

CONFIG_SUFFIXES = (".yaml", ".yml", ".data")
_MAX_CHARACTERS = 2**22
_MAX_CLASSES = 100_000
_NAMES_KEY = re.compile(r"""(^|[\r\n])\W*names\W*[:=]|"names"\s*:""")
_DATASET_KEY = re.compile(r"\b(train|val|nc)\W*:")


@dataclass
class YoloConfig:
    file: Path
    names: list[str]
    base: str
    locations: list[tuple[Split, str]]
    has_keypoints: bool = False
    splits: ListedSplits = field(default_factory=list)  # images of existing locations
    directories: set[Path] = field(default_factory=set)  # of those images and their labels
    error: LabelFileError | None = None  # set if the file may name the classes, but is invalid


def read_configs(source: ImportSource, report: Dataset) -> list[YoloConfig]:
    """Parse the config files in `source`, and add the directories that they reference to it.

    A config of another dataset, such as those in a YOLOv5 checkout, gets neither names nor splits.
    """
    paths = [path for path in source.label_candidates if get_suffix(path.name) in CONFIG_SUFFIXES]
    configs = []
    for path in [source.selected_file] if source.selected_file in paths else paths:
        file = source.open_file(path)
        is_unreadable_yaml = file.load_error and get_suffix(path.name) != ".data"
        if path == source.selected_file or is_unreadable_yaml or _NAMES_KEY.search(file.head):
            try:
                configs.append(_parse_config(file))
            except LabelFileError as error:
                if path == source.selected_file and not source.options.names:
                    raise
                report.problems.append(Problem(path, tr("Not read: {cause}", cause=error.cause)))
                report.unread.append(path)
                is_class_list = _is_dataset_config(file) and _is_above_labels(path, source)
                configs.append(YoloConfig(path, [], "", [], error=error if is_class_list else None))
    located = [
        [_locate_split(config, location, source) for _, location in config.locations]
        for config in configs
    ]
    for split_path in (path for config_paths in located for path in config_paths if path):
        source.include_directory(split_path.parent if split_path.is_file() else split_path)
        source.include_directory(get_label_directory(split_path))
    for config, config_paths in zip(configs, located, strict=True):
        _list_images(config, config_paths, source, report)
    return configs


def parse_class_names(names: object, file: LabelFile) -> list[str]:
    """Return class names from a YAML list, or from an index-to-name map, in which a gap is ""."""
    if isinstance(names, dict) and all(re.fullmatch(r"[0-9]{1,5}", str(key)) for key in names):
        numbered = {int(key): name for key, name in names.items()}
        names = [numbered.get(number, "") for number in range(max(numbered, default=-1) + 1)]
    if (
        not isinstance(names, list)
        or len(names) > _MAX_CLASSES
        or not all(isinstance(n, str) for n in names)
    ):
        raise file.make_error(
            tr("`names` must be a list of names, or a map from numbers to names.")
        )
    return names


def _parse_config(file: LabelFile) -> YoloConfig:
    if get_suffix(file.name) == ".data":  # its names are in a separate file
        content = {**dict(re.findall(r"(\w+)[ \t]*=[ \t]*([^\r\n]*\S)", file.head)), "names": []}
    else:
        content = _load_yaml(file)
    locations = [
        (split, location)
        for key, value in content.items()
        if (split := SPLIT_WORDS.get(str(key).lower()))
        for location in (value if isinstance(value, list) else [value])
        if isinstance(location, str) and location not in ("", "null", "None", "~")
    ]
    base, names = content.get("path"), parse_class_names(content["names"], file)
    return YoloConfig(
        file.path, names, base if isinstance(base, str) else "", locations, "kpt_shape" in content
    )


def _load_yaml(file: LabelFile) -> dict[str, object]:
    if len(file.text) > _MAX_CHARACTERS:
        raise file.make_error(tr("it is over the limit of 4 MB for a YAML file."))
    try:
        # BaseLoader builds only strings, lists and maps: it runs no code, and "no" stays a string.
        content = yaml.load(file.text.replace("\t", "  "), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        cause = " ".join(str(error).split())
        raise file.make_error(tr("it is not valid YAML: {error}", error=cause)) from error
    if not isinstance(content, dict) or "names" not in content:
        raise file.make_error(tr("it has no `names`, so it does not describe a YOLO dataset."))
    return content


def _is_dataset_config(file: LabelFile) -> bool:
    """Return whether the invalid `file` was meant as a dataset's config, by its name or keys."""
    return file.stem.lower() in ("data", "dataset") or bool(_DATASET_KEY.search(file.head))


def _is_primary_config(file: Path, source: ImportSource) -> bool:
    return file == source.selected_file or (
        source.selected_file is None and file.parent == source.root
    )


def _locate_split(config: YoloConfig, location: str, source: ImportSource) -> Path | None:
    """Resolve the split `location`. Paths near `config` rank first, since others may be stale."""
    directory, location = config.file.parent, location.replace("\\", "/")
    base = config.base.replace("\\", "/")
    parts = [part for part in location.split("/") if part not in ("..", ".", "")]
    literal = [
        Path(os.path.normpath(path)) for path in (directory / base / location, directory / location)
    ]
    from_parent = Path(
        os.path.normpath(directory.parent / base / location)
    )  # as YOLOv5 resolves it
    inside = [path for path in (*literal, from_parent) if path.is_relative_to(source.root)]
    suffix_paths = [directory.joinpath(*parts[start:]) for start in range(len(parts))]
    # A suffix must keep the split's name, or `../valid/images` could become `images`.
    named = [index for index, part in enumerate(parts) if parse_split(Path(part).stem)]
    suffix_paths = suffix_paths[: named[-1] + 1] if named else suffix_paths
    may_leave_root = not source.is_archive and _is_primary_config(config.file, source)
    candidates = (*inside, *suffix_paths, *[*literal, from_parent] * may_leave_root)
    return next(filter(None, (_resolve_on_disk(path, source.root) for path in candidates)), None)


def _resolve_on_disk(path: Path, root: Path) -> Path | None:
    """Resolve `path` case-insensitively, treating `valid` and `val` as equal. None if missing."""
    resolved = next(
        (ancestor for ancestor in (root, *root.parents) if path.is_relative_to(ancestor)),
        Path(path.anchor),
    )
    for part in path.relative_to(resolved).parts:
        names: list[str] = []
        with suppress(OSError, ValueError):
            names = os.listdir(resolved)  # noqa: PTH208
        matches = [name for name in names if fold_name(name) == fold_name(part)]
        if part.lower() in SPLIT_WORDS:
            matches += [n for n in names if SPLIT_WORDS.get(n.lower()) == SPLIT_WORDS[part.lower()]]
        if part not in names and not matches:
            return None
        resolved /= part if part in names else matches[0]
    return resolved


def _list_images(
    config: YoloConfig, located: Sequence[Path | None], source: ImportSource, report: Dataset
) -> None:
    missing = []
    for (split, location), path in zip(config.locations, located, strict=True):
        if path in source.label_candidates and path:
            images = read_image_list(source, source.open_file(path), split, report)
            directories = {image.parent for image in images}
        else:
            descendants = [
                directory
                for directory in source.index.directories.values()
                if path and directory.path.is_relative_to(path)
            ]
            images = [
                image
                for directory in descendants
                for images_of_stem in directory.images.values()
                for _, image in images_of_stem
            ]
            directories = {directory.path for directory in descendants if directory.images}
        config.splits += [(config.file, split, images)] * bool(images)
        config.directories |= {*directories, *map(get_label_directory, directories)}
        missing += [(split, location)] * (path is None)
    if config.locations and not config.splits and not _is_above_labels(config.file, source):
        config.names = []
        return
    for split, location in missing:
        message = tr("Its `{split}` images, {place}, were not found.", split=split, place=location)
        if split is Split.TEST:  # Roboflow declares a test directory even if there is none
            report.notes.append(f"{config.file.name}: {message}")
        else:
            report.problems.append(Problem(config.file, message))


def _is_above_labels(file: Path, source: ImportSource) -> bool:
    return _is_primary_config(file, source) or any(
        any(map(source.index.has_image, directory.label_stems))
        for directory in source.index.directories.values()
        if directory.path.is_relative_to(file.parent)
    )
