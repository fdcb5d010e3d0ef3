"""The directories of a dataset, and path comparisons that pair labels with images."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from app.domain.labels import Split
from app.formats.common.split_names import KIND_WORDS, SPLIT_WORDS, split_words


@dataclass(eq=False)
class DatasetDirectory:
    """The files in one directory. Stems are case-folded; names keep their original spelling."""

    path: Path
    parts: tuple[str, ...]  # case-folded, relative to the dataset root
    split: Split | None
    images: defaultdict[str, list[tuple[str, Path]]] = field(
        default_factory=lambda: defaultdict(list)
    )
    label_stems: set[str] = field(default_factory=set)

    @cached_property
    def identity(self) -> tuple[str, ...]:
        """The key that `labels/val/cam1` shares with `images/valid/cam1` and no other."""
        return get_identity(self.parts)


def fold_name(name: str) -> str:
    """Return `name` normalized for case-insensitive and Unicode-insensitive comparison."""
    return name.lower() if name.isascii() else unicodedata.normalize("NFC", name).casefold()


def get_identity(names: Iterable[str]) -> tuple[str, ...]:
    words = (word for name in names for word in split_words(name) if word not in KIND_WORDS)
    return tuple(SPLIT_WORDS.get(word, word) for word in words)


def is_named_in(name: str, parts: Iterable[str]) -> bool:
    """Return whether the words of `name` are adjacent in `parts`: `cam2` is not in `day2/cam1`."""
    name_words, words = get_identity([name]), get_identity(parts)
    return any(words[start : start + len(name_words)] == name_words for start in range(len(words)))


def get_label_directory(image_directory: Path) -> Path:
    """Return YOLO's label directory: the last `images` in `image_directory` becomes `labels`."""
    parts = list(image_directory.parts)
    if indices := [index for index, part in enumerate(parts) if part.lower() == "images"]:
        parts[indices[-1]] = "labels"
    return Path(*parts)


def is_split_conflict(first: Split | None, second: Split | None) -> bool:
    return first is not None and second is not None and first != second


def are_numbered_siblings(first_parts: Iterable[str], second_parts: Iterable[str]) -> bool:
    """Return whether two paths diverge at names that differ only by a number, like cam1, cam2."""
    first, second = set(first_parts), set(second_parts)
    patterns = [
        {re.sub(r"\d+", "0", name) for name in names} for names in (first - second, second - first)
    ]
    return not patterns[0].isdisjoint(patterns[1])


def count_common_prefix(first: Sequence[str], second: Sequence[str]) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next(
        (index for index, (first_part, second_part) in pairs if first_part != second_part),
        min(len(first), len(second)),
    )


def count_common_suffix(first: Sequence[str], second: Sequence[str]) -> int:
    return count_common_prefix(first[::-1], second[::-1])


def compute_path_similarity(first: Sequence[str], second: Sequence[str]) -> int:
    """Return the common prefix length plus the common suffix length of `first` and `second`."""
    return count_common_prefix(first, second) + count_common_suffix(first, second)
