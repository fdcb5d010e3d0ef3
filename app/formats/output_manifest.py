"""The record of the files that Boxwright wrote into an output directory.

It tells a later run which files it may replace, and keeps them from being listed as input.
"""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec

from yolocore.files import write_atomically

MANIFEST_NAME = ".boxwright-results"


class OutputFile(msgspec.Struct, frozen=True, array_like=True):
    name: bytes  # the POSIX path below the directory, as bytes since it may not be valid text
    digest: str
    original: bytes | None = None  # the path of the file of which it is a copy


def read_manifest(directory: Path) -> list[OutputFile]:
    """Return the entries in order. Of several with one name, the last is current."""
    decoder, entries = msgspec.json.Decoder(OutputFile), []
    with suppress(FileNotFoundError):
        for line in (directory / MANIFEST_NAME).read_bytes().splitlines():
            with suppress(msgspec.DecodeError):  # an empty line, or one cut off by a crash
                entries.append(decoder.decode(line))
    return entries


def is_format_2_output(directory: Path) -> bool:
    """Whether `directory` has format 2's empty marker, which says that all of it is output."""
    path = directory / MANIFEST_NAME
    return path.is_file() and not path.stat().st_size


def append_to_manifest(directory: Path, entries: Iterable[OutputFile]) -> None:
    with (directory / MANIFEST_NAME).open("ab") as file:
        file.write(_encode(entries))


def write_manifest(directory: Path, entries: Iterable[OutputFile]) -> None:
    write_atomically(directory / MANIFEST_NAME, _encode(entries))


def _encode(entries: Iterable[OutputFile]) -> bytes:
    return b"\n" + msgspec.json.Encoder().encode_lines(list(entries))
