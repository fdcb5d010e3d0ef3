"""Lookup of images whose name partly matches a label's, for error messages."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from app.formats.common.directories import DatasetDirectory

_SEPARATOR = re.compile(r"[\W_]+")
_MAX_MATCHES = 4  # a message shows three, and whether there are more


class SimilarNameIndex:
    """Matches `001` with `001_test` and `cam_001`, in both directions, but not with `0010`."""

    def __init__(self, directories: Iterable[DatasetDirectory]) -> None:
        self._by_stem: dict[str, Path] = {}
        self._by_affix: defaultdict[str, list[Path]] = defaultdict(list)
        for directory in directories:
            for stem, images in directory.images.items():
                for _, image in images[:1]:
                    self._by_stem.setdefault(stem, image)
                    for affix in _iter_affixes(stem):
                        self._by_affix[affix].append(image)

    def find_images(self, stem: str) -> list[Path]:
        """Return a few images that partly match the case-folded `stem`."""
        longer = self._by_affix.get(stem, [])[:_MAX_MATCHES]
        shorter = [self._by_stem[affix] for affix in _iter_affixes(stem) if affix in self._by_stem]
        return list(dict.fromkeys([*longer, *shorter]))


def _iter_affixes(stem: str) -> Iterator[str]:
    for separator in _SEPARATOR.finditer(stem):
        yield stem[: separator.start()]
        yield stem[separator.end() :]
