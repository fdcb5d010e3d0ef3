"""Resolution of image references, without matching same-named images of other directories.

A sidecar is a label file for one image. A label directory is paired with the image directories that
have the same `identity`.
"""

import functools
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence, Set
from pathlib import Path
from typing import Any

from app.domain.labels import Split
from app.formats.common.directories import (
    DatasetDirectory,
    are_numbered_siblings,
    compute_path_similarity,
    count_common_prefix,
    count_common_suffix,
    fold_name,
    get_identity,
    get_label_directory,
    is_named_in,
    is_split_conflict,
)
from app.formats.common.references import Parts, iter_name_variants, split_reference
from app.formats.common.similar_names import SimilarNameIndex
from app.formats.directory_scan import UNSUPPORTED_IMAGE_SUFFIXES, format_file_names, get_suffix
from yolocore.images import IMAGE_SUFFIXES
from yolocore.language import tr

_CONVERTED_SUFFIXES = UNSUPPORTED_IMAGE_SUFFIXES | {".xml"}  # of since-converted files
_MIN_UNCLAIMED_IMAGES = 5  # a directory this large, all with unclaimed label files, is related


class NoImageError(Exception):
    """The image of a label is missing or ambiguous."""


class ImageIndex:
    """The images of a dataset, indexed by name. Add all directories before the first lookup."""

    def __init__(self) -> None:
        self.directories: dict[Path, DatasetDirectory] = {}
        self._by_stem: defaultdict[str, list[DatasetDirectory]] = defaultdict(list)
        self._by_identity: defaultdict[Parts, list[DatasetDirectory]] = defaultdict(list)
        self._by_path_suffix: defaultdict[Parts, list[DatasetDirectory]] = defaultdict(list)
        self.image_directory_names: set[str] = set()  # case-folded, with ancestors
        self._splits: set[Split | None] = set()
        self._get_paired = functools.cache(self._find_paired)
        self._get_sidecar_related = functools.cache(
            lambda label_directory: self._find_related(
                label_directory, label_directory.label_stems, is_sidecar=True
            )
        )

    def add_directory(self, directory: DatasetDirectory) -> None:
        self.directories[directory.path] = directory
        self._by_identity[directory.identity].append(directory)
        if directory.images:
            for stem in directory.images:
                self._by_stem[stem].append(directory)
            parts = tuple(map(fold_name, directory.path.parts))
            for start in range(len(parts)):
                self._by_path_suffix[parts[start:]].append(directory)
            self.image_directory_names.update(directory.parts)
            self._splits.add(directory.split)

    def has_image(self, reference: str) -> bool:
        """Return whether any image has the file name in `reference`."""
        return self._look_up_name(split_reference(reference)[1]) is not None

    def find_by_name(self, name: str) -> list[Path]:
        """Return all images called `name`, in any directory."""
        key = (self._look_up_name(name) or ("", ""))[1]
        return [
            path for candidate in self._by_stem.get(key, ()) for _, path in candidate.images[key]
        ]

    def find_similar_images(self, stem: str) -> list[Path]:
        """Return the images whose stem is `stem` with words added or removed at one end."""
        return self._similar_names.find_images(fold_name(stem))

    def find_sidecar_image(
        self, label_directory: DatasetDirectory, stem: str, stated: str = ""
    ) -> Path:
        """Return the image of a sidecar file. `stem` outranks `stated`, which may be stale."""
        stated_name = split_reference(stated)[1] if stated else ""
        names_agree = fold_name(stated_name.rpartition(".")[0]) == fold_name(stem)
        use_stated = stated_name and (names_agree or not self._look_up_name(stem))
        name = stated_name if use_stated else stem
        if (match := self._look_up_name(name)) is None:
            raise self.make_not_found_error(name)
        name, key = match
        directories = self._find_paired_containing(label_directory, key)
        if not directories:
            related = self._get_sidecar_related(label_directory)
            directories = self._select_best_directories(label_directory, key, related)
        return self._get_unique_image(name, name, key, directories)

    def resolve_references(
        self,
        references: Collection[str],
        label_directory: DatasetDirectory,
        split: Split | None,
        file_stem: str = "",
    ) -> dict[str, Path | NoImageError]:
        """Return the image, or the error, for each of the possibly stale `references` of a file."""
        parsed = {reference: split_reference(reference) for reference in references}
        looked_up = {reference: self._look_up_name(name) for reference, (_, name) in parsed.items()}
        stated_directories = {part for parts, _ in parsed.values() for part in parts}
        named_parts = (*label_directory.parts, fold_name(file_stem))
        base = DatasetDirectory(label_directory.path, named_parts, label_directory.split)
        if base.identity == label_directory.identity or not self._get_paired(base):
            base = label_directory  # unlike cam1.json, which describes cam1/
        split = split if split in self._splits else None  # else images are not stored by split

        @functools.cache
        def get_related() -> dict[DatasetDirectory, int]:
            stems = {match[1] for match in looked_up.values() if match}
            return self._find_related(base, stems, is_sidecar=False)

        @functools.cache
        def is_allowed(parts: Parts, directory: DatasetDirectory) -> bool:
            return not self._is_path_conflict(parts, directory, stated_directories)

        def find_directories(parts: Parts, key: str) -> list[DatasetDirectory]:
            for start in range(len(parts)):
                named = self._by_path_suffix.get(parts[start:], ())
                named = [item for item in named if key in item.images and is_allowed(parts, item)]
                if named and get_identity(parts[start:]):
                    return _filter_max(
                        named,
                        lambda item: compute_path_similarity(base.path.parts, item.path.parts),
                    )
            paired = self._find_paired_containing(base, key)
            if paired and not parts and not split:
                return paired
            matches = [item for item in self._by_stem[key] if is_allowed(parts, item)]
            matches = [item for item in matches if not is_split_conflict(split, item.split)]
            matches = [item for item in matches if split and item.split == split] or matches
            matches = _filter_max(
                matches, lambda directory: count_common_suffix(parts, directory.parts)
            )
            if paired := [directory for directory in paired if directory in matches]:
                return paired
            related = {item: get_related()[item] for item in matches if item in get_related()}
            return self._select_best_directories(base, key, related)

        images: dict[str, Path | NoImageError] = {}
        for reference, match in looked_up.items():
            try:
                if match is None:
                    raise self.make_not_found_error(reference)
                directories = find_directories(parsed[reference][0], match[1])
                images[reference] = self._get_unique_image(reference, *match, directories)
            except NoImageError as error:
                images[reference] = error.with_traceback(None)
        return images | dict(_find_path_collisions(images, parsed))

    @functools.cached_property
    def _similar_names(self) -> SimilarNameIndex:
        return SimilarNameIndex(self.directories.values())

    def make_not_found_error(self, reference: str) -> NoImageError:
        name = split_reference(reference)[1]
        stem = name.rpartition(".")[0] if get_suffix(name) in IMAGE_SUFFIXES else name
        if similar := self.find_similar_images(stem):
            message = tr(
                "no image is named {name}. The names must match exactly, and these do in part: "
                "{similar}.",
                name=name,
                similar=format_file_names(similar),
            )
            return NoImageError(message)
        return NoImageError(tr("the image {reference} was not found.", reference=reference))

    def _look_up_name(self, name: str) -> tuple[str, str] | None:
        """Return the variant of `name` that matches an image, and that image's case-folded stem."""
        for variant in iter_name_variants(name):
            full_name = fold_name(variant)
            stem = full_name.rpartition(".")[0]
            is_file_name = get_suffix(full_name) in IMAGE_SUFFIXES
            is_extension = get_suffix(full_name) in _CONVERTED_SUFFIXES  # unlike ".flipped"
            for key in (stem, full_name) if is_file_name else (full_name, *[stem] * is_extension):
                if key in self._by_stem:
                    return variant, key
        return None

    def _find_paired(self, label_directory: DatasetDirectory) -> list[list[DatasetDirectory]]:
        """Return the directories paired with `label_directory`, grouped by rank, best first."""
        ranks = defaultdict(list)
        for candidate in self._by_identity.get(label_directory.identity, ()):
            if candidate.images:
                is_yolo_pair = get_label_directory(candidate.path) == label_directory.path
                similarity = compute_path_similarity(
                    candidate.path.parts, label_directory.path.parts
                )
                is_same = candidate.path == label_directory.path
                ranks[is_same, is_yolo_pair, similarity].append(candidate)
        return [ranks[rank] for rank in sorted(ranks, reverse=True)]

    def _find_paired_containing(
        self, label_directory: DatasetDirectory, key: str
    ) -> list[DatasetDirectory]:
        for paired in self._get_paired(label_directory):
            if matches := [candidate for candidate in paired if key in candidate.images]:
                return matches
        return []

    def _find_related(
        self, label_directory: DatasetDirectory, stems: Set[str], is_sidecar: bool
    ) -> dict[DatasetDirectory, int]:
        """Return other candidate directories, with the percentage of `stems` in each."""
        keys = {match[1] for stem in stems if (match := self._look_up_name(stem))}
        counts = Counter(directory for key in keys for directory in self._by_stem[key])
        paired = [directory for rank in self._get_paired(label_directory) for directory in rank]
        unclaimed = keys.difference(*(directory.images for directory in paired))
        identity, split = label_directory.identity, label_directory.split
        similarities = {
            directory: compute_path_similarity(identity, directory.identity)
            for directory in counts
            if not is_split_conflict(split, directory.split)
        }
        max_similarity = max(similarities.values(), default=0)

        def is_related(directory: DatasetDirectory) -> bool:
            images, prefix_length = (
                directory.images,
                count_common_prefix(identity, directory.identity),
            )
            if prefix_length == len(identity):  # the labels are in an ancestor, or are global
                is_unclaimed = len(images) >= _MIN_UNCLAIMED_IMAGES and unclaimed.issuperset(images)
                if not is_sidecar or is_unclaimed:
                    return True
                return not any(
                    counts[other] >= counts[directory]
                    and (other is label_directory or not directory.path.is_relative_to(other.path))
                    for other in paired
                )
            if paired or similarities[directory] < max_similarity:
                return False
            has_labels = prefix_length < len(directory.identity) and any(
                not sibling.label_stems.isdisjoint(images)
                for sibling in self._by_identity[directory.identity]
            )
            return not (has_labels or are_numbered_siblings(label_directory.parts, directory.parts))

        return {item: 100 * counts[item] // len(keys) for item in filter(is_related, similarities)}

    def _select_best_directories(
        self, label_directory: DatasetDirectory, key: str, related: dict[DatasetDirectory, int]
    ) -> list[DatasetDirectory]:
        smaller_set = related if len(related) < len(self._by_stem[key]) else self._by_stem[key]
        matches = [item for item in smaller_set if item in related and key in item.images]
        identity = label_directory.identity
        matches = _filter_max(
            matches, lambda directory: compute_path_similarity(identity, directory.identity)
        )
        majority = [directory for directory in matches if related[directory] >= 50]
        return majority if len(majority) == 1 and related[majority[0]] >= 98 else matches

    def _is_path_conflict(
        self, parts: Parts, directory: DatasetDirectory, stated_directories: Set[str]
    ) -> bool:
        """Return whether `parts` is not just stale, but names another directory."""
        actual = tuple(map(fold_name, directory.path.parts))
        stated = [part for part in parts if get_identity([part])][-2:]
        missing = {part for part in stated if not is_named_in(part, actual)}
        unstated = {part for part in directory.parts if part not in parts and get_identity([part])}
        words = get_identity(missing)
        stated_split = next((word for word in words if isinstance(word, Split)), None)
        return bool(missing) and (
            not missing.isdisjoint(self.image_directory_names)
            or not unstated.isdisjoint(stated_directories)
            or are_numbered_siblings(missing, unstated)
            or (stated_split in self._splits and is_split_conflict(stated_split, directory.split))
        )

    def _get_unique_image(
        self, reference: str, name: str, key: str, directories: Sequence[DatasetDirectory]
    ) -> Path:
        images = [image for directory in directories for image in directory.images[key]]
        if len(images) > 1:
            images = _filter_max(images, lambda image: _rank_name(image[0], name))
        if len(images) == 1:
            return images[0][1]
        if images:
            raise NoImageError(
                tr(
                    "{reference} could be {best} or {second}.",
                    reference=reference,
                    best=images[0][1],
                    second=images[1][1],
                )
            )
        raise _make_same_name_error(reference, self._by_stem[key][0].images[key][0][1])


def _find_path_collisions(
    images: dict[str, Path | NoImageError], parsed: dict[str, tuple[Parts, str]]
) -> Iterator[tuple[str, NoImageError]]:
    """Yield an error for each reference that shares its image with an equal or better match."""
    references_by_image = defaultdict(list)
    for reference, image in images.items():
        if isinstance(image, Path):
            references_by_image[image].append(reference)
    for image, references in references_by_image.items():
        if len(references) < 2:
            continue
        actual = tuple(map(fold_name, image.parts))
        paths = {name: (*parsed[name][0], fold_name(parsed[name][1])) for name in references}
        best = _filter_max(list(paths.values()), functools.partial(_rank_path, actual))
        for reference, path in paths.items():
            if any(count_common_suffix(path, other) < min(len(path), len(other)) for other in best):
                yield reference, _make_same_name_error(reference, image)


def _rank_name(actual: str, stated: str) -> tuple[bool, ...]:
    return (
        actual == stated,
        fold_name(actual) == fold_name(stated),
        actual.rpartition(".")[0] == stated,
    )


def _rank_path(actual: Parts, stated: Parts) -> tuple[bool, int]:
    return stated[-1] == actual[-1], count_common_suffix(stated[:-1], actual[:-1])


def _make_same_name_error(reference: str, other_image: Path) -> NoImageError:
    return NoImageError(
        tr(
            "the image {reference} was not found. {namesake} has its name, but may be another "
            "picture.",
            reference=reference,
            namesake=other_image,
        )
    )


def _filter_max[Item](items: list[Item], key: Callable[[Item], Any]) -> list[Item]:
    """Return all `items` that have the maximum `key`."""
    ranks = list(map(key, items))
    max_rank = max(ranks, default=None)
    return [item for item, rank in zip(items, ranks, strict=True) if rank == max_rank]
