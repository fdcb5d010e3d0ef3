"""Atomic writing and removal of files, also while another program has them open.

Windows refuses to replace, move or delete an open file. A virus scanner closes it quickly, so each
operation is retried. Excel does not, which raises a `PermissionError` whose `filename` is the
locked file.
"""

import functools
import hashlib
import os
import shutil
import stat
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_RETRY_DELAYS_SECONDS = (0.02, 0.1, 0.5, 1)


def retry_while_locked[Result](operation: Callable[[], Result]) -> Result:
    """Return the result of `operation`, retrying for 1.6 s while it raises `PermissionError`."""
    for delay in _RETRY_DELAYS_SECONDS:
        with suppress(PermissionError):
            return operation()
        time.sleep(delay)
    return operation()


@contextmanager
def replace_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which replaces `path` if the block ends without an exception.

    An `OSError` about the temporary file reports `path` instead, which the user recognizes.
    """
    if not path.parent.is_dir():  # Windows refuses to make a drive's root, even with `exist_ok`
        path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f".{uuid.uuid4().hex[:8]}.partial{path.suffix}")
    try:
        yield temporary_path
        with retry_while_locked(lambda: temporary_path.open("rb+")) as file:
            os.fsync(file.fileno())
        move_path(temporary_path, path)
    except OSError as error:
        if str(error.filename) == str(temporary_path):
            error.filename = str(path)
        raise
    finally:
        with suppress(OSError):  # which would mask the original exception
            retry_while_locked(lambda: temporary_path.unlink(missing_ok=True))


def write_atomically(path: Path, content: bytes) -> None:
    with replace_atomically(path) as temporary_path:
        temporary_path.write_bytes(content)


def move_path(source: Path, destination: Path) -> None:
    """Rename the file or directory `source` atomically, overwriting a file at `destination`."""
    try:
        retry_while_locked(lambda: source.replace(destination))
    except OSError as error:
        raise OSError(
            error.errno, error.strerror, str(destination), getattr(error, "winerror", None)
        ) from error


def remove_directory(directory: Path) -> None:
    """Delete `directory` recursively, or raise `OSError` and leave it intact.

    It is first renamed to a hidden name, so that a crash cannot leave a partial directory under the
    original one. Files that cannot be deleted then are retried when a sibling directory is removed.
    """
    if directory.is_symlink():
        directory.unlink()
        return
    hidden_path = directory.with_name(f".{uuid.uuid4().hex[:8]}.removed")

    def hide_directory() -> None:
        for path in directory.rglob("*"):
            if path.is_file():
                path.replace(path)  # a no-op that raises with the file's name if it is locked
        directory.rename(hidden_path)

    retry_while_locked(hide_directory)
    for leftover in directory.parent.glob(f".{'[0-9a-f]' * 8}.removed"):
        shutil.rmtree(leftover, ignore_errors=True)
        for path in leftover.rglob("*"):  # Windows does not delete read-only files
            if not path.is_symlink():
                with suppress(OSError):
                    path.chmod(stat.S_IRWXU)
        shutil.rmtree(leftover, ignore_errors=True)


def compute_sha256(path: Path) -> str:
    """Return the hexadecimal SHA-256 of the file at `path`."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def get_interned_parent(path: Path) -> Path:
    """Return `path.parent` as one object for all files of a directory, so it is hashed once."""
    return _intern_path(path.parts[:-1] or path.parent.parts)


@functools.lru_cache(1024)
def _intern_path(parts: tuple[str, ...]) -> Path:
    return Path(*parts)
