"""The files of an import, classified as images, clips, ignored files and candidate labels."""

import functools
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from app.domain.datasets import ImportOptions, Problem
from app.domain.labels import Split
from app.domain.progress import SILENT, Progress
from app.formats.common.directories import DatasetDirectory, fold_name, get_identity
from app.formats.common.image_index import ImageIndex
from app.formats.common.label_file import LabelFile
from app.formats.common.split_names import has_counterpart, parse_split
from app.formats.directory_scan import (
    UNSUPPORTED_IMAGE_SUFFIXES,
    VIDEO_SUFFIXES,
    get_suffix,
    walk_with_detector_output,
)
from app.formats.ignore_patterns import is_ignored_file
from yolocore.files import get_interned_parent
from yolocore.images import IMAGE_SUFFIXES

_LABEL_DIRECTORIES = {"annotations", "annotation", "labels", "labeltxt", "gt"}


class ImportSource:
    """An inventory of a dataset, in which every file is in exactly one category."""

    def __init__(
        self,
        path: Path,
        options: ImportOptions,
        progress: Progress = SILENT,
        zip_names: Mapping[Path, str] | None = None,
    ) -> None:
        """List `path`, which is a directory or one file.

        For an extracted zip, `zip_names` maps renamed files to their original names, and references
        outside `path` are not followed.
        """
        self.selected_file = path if path.is_file() else None
        self.root = path.parent if self.selected_file else path
        self.options, self.progress = options, progress
        self.is_archive = zip_names is not None
        self.index = ImageIndex()
        self.images: list[Path] = []
        self.clips: list[Path] = []
        self.unsupported: list[Path] = []  # images in unsupported formats
        self.ignored: list[Path] = []
        self.unreadable_directories: dict[Path, Problem] = {}
        self.detector_output: list[Path] = []  # directories, whose files are ignored
        self.label_candidates: dict[
            Path, DatasetDirectory
        ] = {}  # all other files, with their directories
        self._zip_names = zip_names or {}
        self._get_child_names = functools.cache(_list_names)
        self.include_directory(self.root)
        if options.images:
            self.include_directory(options.images)
        elif not self.images and not self.is_archive:
            if self.root.name.lower() in _LABEL_DIRECTORIES:
                self.include_directory(self.root.parent, only_images=True)
            elif self.root.parent.name.lower() == "labels":
                self.include_directory(self.root.parent.with_name("images") / self.root.name)

    def include_directory(self, root: Path, only_images: bool = False) -> None:
        """Add the files under `root`. With `only_images`, add only images and dataset metadata."""
        if root in self.index.directories:
            return
        walk = walk_with_detector_output(
            root, lambda problem: self.unreadable_directories.setdefault(problem.file, problem)
        )
        for path, names, output_directory in walk:
            self.progress.report("Listing files", len(self.images))
            if path in self.index.directories:
                continue
            if output_directory:
                self.detector_output += [output_directory] * (path == output_directory)
                self.ignored += [path / name for name in names]
                continue
            if only_images and "ImageSets" not in path.parts:
                names = [n for n in names if _is_image_or_description(n, path == root)]
            self._add_directory(path, sorted(names), root)

    def open_file(self, path: Path) -> LabelFile:
        return LabelFile(path, self._zip_names.get(path, ""))

    def is_named_after_an_image(self, path: Path) -> bool:
        return self.index.has_image(Path(self._zip_names.get(path, path.name)).stem)

    def is_unmatched_sidecar(self, path: Path) -> bool:
        """Return whether the name or location of `path` marks it as the file of a missing image."""
        if get_suffix(path.name) != ".txt" or self.is_named_after_an_image(path):
            return False
        directory_names = {name.lower() for name in path.parent.parts[-2:]}
        is_with_labels = not _LABEL_DIRECTORIES.isdisjoint(directory_names)
        return is_with_labels or bool(self.index.find_similar_images(path.stem))

    def get_file_split(self, path: Path) -> Split | None:
        """Return the split in the name of `path`, such as instances_val2017.json."""
        return parse_split(
            path.stem, (name.rpartition(".")[0] for name in self._get_child_names(path.parent))
        )

    def get_image_split(self, image: Path, label_file: Path | None) -> Split | None:
        """Return the split of the directory of `image`, or else of that of `label_file`."""
        directories = (
            self.index.directories.get(get_interned_parent(image)),
            label_file and self.label_candidates.get(label_file),
        )
        return next(
            (directory.split for directory in directories if directory and directory.split), None
        )

    def _add_directory(self, path: Path, names: list[str], root: Path) -> None:
        parts = tuple(map(fold_name, path.relative_to(root).parts))
        if root not in (self.root, self.options.images, self.root.parent):
            parts = tuple(map(fold_name, path.parts))  # referenced by a data.yaml
        directory = DatasetDirectory(path, parts, self._get_directory_split(path, root))
        is_project = path != root and "project.sqlite" in names  # its files are not labels
        for stored_name in names:
            file, suffix = path / stored_name, get_suffix(stored_name)
            name = self._zip_names.get(file, stored_name) if self._zip_names else stored_name
            stem = fold_name(name[: len(name) - len(suffix)])
            if suffix in IMAGE_SUFFIXES:
                self.images.append(file)
                directory.images[stem].append((name, file))
            elif suffix in VIDEO_SUFFIXES:
                self.clips.append(file)
            elif suffix in UNSUPPORTED_IMAGE_SUFFIXES:
                self.unsupported.append(file)
            elif (
                is_project or is_ignored_file(path.name, name, suffix)
            ) and file != self.selected_file:
                self.ignored.append(file)
            else:
                self.label_candidates[file] = directory
                directory.label_stems.add(stem)
        self.index.add_directory(directory)

    def _get_directory_split(self, directory: Path, root: Path) -> Split | None:
        """Return the innermost split name that has a sibling split, or else the innermost one."""
        ancestors = [directory, *directory.parents[: len(directory.parts) - len(root.parts)]]
        if not get_identity([root.name]):  # train/images was selected
            ancestors.append(root.parent)
        named = [
            (ancestor, parse_split(ancestor.name, self._get_child_names(ancestor.parent)))
            for ancestor in ancestors
        ]
        for ancestor, split in named:
            if split and has_counterpart(ancestor.name, self._get_child_names(ancestor.parent)):
                return split
        # The selected root may be called "test" without being a split.
        return next(
            (split for ancestor, split in named if split and root in ancestor.parents), None
        )


def _is_image_or_description(name: str, is_in_root: bool) -> bool:
    is_description = get_suffix(name) in (".yaml", ".yml", ".names") or name == "classes.txt"
    return get_suffix(name) in IMAGE_SUFFIXES or (is_in_root and is_description)


def _list_names(directory: Path) -> list[str]:
    with suppress(OSError):
        return [path.name for path in directory.iterdir()]
    return []
