"""Normalization and matching of class names. Classes match by name, never by index."""

import re
import unicodedata
from collections.abc import Sequence


def normalize_name(name: str) -> str:
    """Return `name` in NFC, with control characters and whitespace collapsed to single spaces."""
    printable = re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffe\uffff]", " ", name)
    return " ".join(unicodedata.normalize("NFC", printable).split())


def match_names(names: Sequence[str], candidates: Sequence[str]) -> dict[int, int]:
    """Map indices of `names` to indices of `candidates`. Exact matches precede caseless ones."""
    normalized_names = [normalize_name(name) for name in names]
    normalized_candidates = [normalize_name(name) for name in candidates]
    candidate_indices = {
        name: candidate_index
        for candidate_index, name in reversed(list(enumerate(normalized_candidates)))
    }
    unmatched = {
        name.casefold(): candidate_indices[name]
        for name in sorted(candidate_indices.keys() - set(normalized_names))
    }
    matches = {}
    for index, name in enumerate(normalized_names):
        candidate_index = (
            candidate_indices[name]
            if name in candidate_indices
            else unmatched.pop(name.casefold(), None)
        )
        if candidate_index is not None:
            matches[index] = candidate_index
    return matches
