"""The errors that a user can fix, and their messages."""

import sys
from pathlib import Path

from yolocore.errors import InputError
from yolocore.language import tr


class DamagedStoreError(InputError):
    """A project's store is not a valid SQLite database."""


def describe_error(error: BaseException) -> str | None:
    """Return a message for the user, or None if `error` is a bug in Boxwright."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, PermissionError) and _may_be_locked(error):
        return tr(
            "{path} is open in another program, or is protected. Close it there and try again.",
            path=error.filename,
        )
    if isinstance(error, OSError) and error.strerror:
        reason = error.strerror.rstrip(".")
        return f"{error.filename}: {reason}." if error.filename else f"{reason}."
    if isinstance(error, MemoryError):
        return tr("The computer ran out of memory. Close other programs and try again.")
    return None


def _may_be_locked(error: PermissionError) -> bool:
    """Return whether the file may be locked, which Windows reports as "Access is denied"."""
    is_named = isinstance(error.filename, str | Path)
    return sys.platform == "win32" and is_named and Path(error.filename).exists()
