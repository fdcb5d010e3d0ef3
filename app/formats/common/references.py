"""Parsing of image references: file names, paths and URLs."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

from app.formats.common.directories import fold_name

_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}(-|__)")  # added by Label Studio
Parts = tuple[str, ...]


def split_reference(reference: str) -> tuple[Parts, str]:
    """Return the case-folded directories and the file name of a path or URL."""
    reference = reference.strip()
    if "?d=" in reference:  # Label Studio's local files
        reference = unquote(reference.partition("?d=")[2])
    elif "://" in reference:
        reference = unquote(reference.partition("?")[0])
    elif "/" not in reference and "\\" not in reference:
        return (), reference
    *directories, name = re.split(r"[\\/]+", reference)
    return tuple(
        fold_name(unquote(part)) for part in directories if part not in ("", ".", "..")
    ), name


def iter_name_variants(name: str) -> Iterable[str]:
    """Yield `name`, then its percent-decoded form, then that without an upload prefix."""
    yield name
    yield unquote(name)
    yield _UPLOAD_PREFIX.sub("", unquote(name))
