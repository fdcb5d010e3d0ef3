"""The application's directories, and path normalization."""

import os
import unicodedata
from contextlib import suppress
from pathlib import Path

import platformdirs


def get_data_directory() -> Path:
    """Return the directory of weights, caches, settings and logs: BOXWRIGHT_HOME, if set."""
    override = os.environ.get("BOXWRIGHT_HOME")
    return Path(override) if override else platformdirs.user_data_path("Boxwright", appauthor=False)


def get_projects_directory() -> Path:
    """Return the default parent directory of new projects."""
    if "BOXWRIGHT_HOME" in os.environ:
        return get_data_directory() / "projects"
    return platformdirs.user_documents_path() / "Boxwright"


def to_absolute_path(path: Path) -> Path:
    """Return the absolute `path`, without resolving links and mapped drives."""
    return Path(os.path.abspath(path.expanduser()))  # noqa: PTH100


def canonicalize_path(path: Path) -> str:
    """Return a string that is equal for all aliases of `path`, by link or by letter case."""
    real_path = os.path.realpath(path)
    with suppress(OSError):
        if Path(real_path).samefile(real_path.swapcase()):  # the drive ignores case
            return unicodedata.normalize("NFC", real_path).lower()
    return real_path


def find_unused_path(preferred: Path) -> Path:
    """Return `preferred`, with a number appended to its stem if it exists."""
    path, suffix_number = preferred, 1
    while path.exists():
        suffix_number += 1
        path = preferred.with_stem(f"{preferred.stem} {suffix_number}")
    return path
