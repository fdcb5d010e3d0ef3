"""A candidate label file, read once and then parsed as lines, JSON or XML."""

import io
import json
import os
import re
from collections.abc import Iterator, Set
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import msgspec
import webencodings

from app.formats.common.text import LabelFileError
from yolocore.language import tr

MAX_LABEL_FILE_BYTES = 2**30

_HEAD_CHARACTERS = 16_384
_XML_ROOT = re.compile(r"\s*(?>(?:<!--.*?-->|<[?!][^>]*>|\]>)\s*)*+<([\w.-]+)", re.DOTALL)
_JSON_START = re.compile(r"""\s*(\{|\[(?!\s*[-\d]))""")
_SPREADSHEET_ERROR = re.compile(r"#(DIV/0!|N/A|NAME\?|NUM!|REF!|VALUE!)")  # not a comment
_FIRST_ROW = re.compile(rf"(?:^|[\r\n])[^\S\r\n]*((?:[^\s#]|{_SPREADSHEET_ERROR.pattern})[^\r\n]*)")
_OBJECT = msgspec.json.Decoder(dict[str, msgspec.Raw])
_ARRAY = msgspec.json.Decoder(list[msgspec.Raw])


class LabelFile:
    """A file that formats recognize by `first_row`, `json_keys` or `xml_root`, which never raise.

    `load_error` is raised only when a format accesses the content.
    """

    def __init__(self, path: Path, name: str = "") -> None:
        """`name` is the file's original name, if it was renamed on extraction from a zip."""
        self.path, self.name = path, name or path.name
        self.stem = self.name.rpartition(".")[0] or self.name
        self.load_error: LabelFileError | None = None
        self._text = self._read_text()
        self.head = self._text[:_HEAD_CHARACTERS]
        root, start = _XML_ROOT.match(self.head), _JSON_START.match(self.head)
        if self.name.lower().endswith((".yaml", ".yml")):  # YAML flow style is not JSON
            start = None
        self.xml_root = root[1] if root else ""
        self._is_json_lines = False
        self.is_json_array = bool(start and start[1] == "[")
        # Keys of an object, of an array's first objects, or of the first line of JSON Lines.
        self.json_keys: Set[str] = self._find_json_keys() if start else frozenset()
        self.is_plain_text = not root and not start and "\0" not in self.head
        match = _FIRST_ROW.search(self.head) if self.is_plain_text else None
        self.first_row = match[1].rstrip() if match else ""  # skips blank lines and comments

    @property
    def text(self) -> str:
        if self.load_error:
            raise self.load_error
        return self._text

    def iter_rows(self) -> Iterator[tuple[int, str]]:
        """Yield the line number and text of each line that is neither blank nor a comment."""
        for line, row in enumerate(self.text.splitlines(), 1):
            row = row.strip()
            if row.strip(',;"') and (row[0] != "#" or _SPREADSHEET_ERROR.match(row)):
                yield line, row

    def parse_json[Content](self, schema: type[Content]) -> Content:
        return self.decode_json(self.text, schema)

    def parse_json_records[Content](self, schema: type[Content]) -> list[Content]:
        """Decode the items of an array, the lines of JSON Lines, or a single object as `schema`."""
        if self._is_json_lines:
            lines = enumerate(re.split(r"\r\n?|\n", self.text), 1)
            return [self.decode_json(row, schema, line) for line, row in lines if row.strip()]
        if self.is_json_array:
            return [self.decode_json(item, schema) for item in self.parse_json(list[msgspec.Raw])]
        return [self.parse_json(schema)]

    def get_first_json_value(self) -> Any:
        """Return the first value of an object with arbitrary keys, such as file names."""
        if (
            self.json_keys
            and not self.is_json_array
            and not self._is_json_lines
            and not self.load_error
        ):
            with suppress(LabelFileError):
                return self.decode_json(next(iter(_OBJECT.decode(self._text).values())), object)
        return None

    def parse_xml(self) -> ElementTree.Element:
        if "<!ENTITY" in self.text:
            raise self.make_error(tr("it defines XML entities, which no label file needs."))
        try:
            return ElementTree.fromstring(self.text.lstrip())
        except ElementTree.ParseError as error:
            raise self.make_error(tr("it is not well-formed XML: {error}.", error=error)) from error

    def make_error(self, cause: str, line: int | None = None) -> LabelFileError:
        return LabelFileError(self.path, cause, line)

    def _read_text(self) -> str:
        """Return the file's text. On failure, set `load_error` and return ""."""
        try:
            with io.FileIO(self.path) as file:
                if os.fstat(file.fileno()).st_size <= MAX_LABEL_FILE_BYTES:
                    # A byte order mark overrides the encoding.
                    return str(webencodings.decode(file.read(), "utf-8", "strict")[0])
            self.load_error = self.make_error(
                tr("it is over the limit of 1 GB for a label file. Split it.")
            )
        except OSError as error:
            self.load_error = self.make_error(
                tr("it cannot be read: {strerror}.", strerror=error.strerror)
            )
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            self.load_error = self.make_error(
                tr("this is not UTF-8 text. Save the file as UTF-8."), line
            )
        return ""

    def _find_json_keys(self) -> Set[str]:
        try:
            return _decode_keys(self._text, self.is_json_array)
        except (msgspec.DecodeError, RecursionError) as error:
            syntax_error = self.make_error(f"{error}.")
        with suppress(ValueError, RecursionError):  # Python writes NaN, which JSON lacks
            self._text = msgspec.json.encode(json.loads(self._text)).decode()
            return _decode_keys(self._text, self.is_json_array)
        with suppress(msgspec.DecodeError, RecursionError):
            keys = _OBJECT.decode(re.split(r"[\r\n]", self._text.lstrip(), maxsplit=1)[0]).keys()
            self._is_json_lines = True
            return frozenset(keys)
        self.load_error = syntax_error
        return frozenset(re.findall(r'"(\w+)"\s*:', self.head))  # so its format rejects it

    def decode_json[Content](
        self, text: str | msgspec.Raw, schema: type[Content], line: int | None = None
    ) -> Content:
        try:
            return msgspec.json.decode(text, type=schema, strict=False)
        except (msgspec.DecodeError, RecursionError) as error:
            raise self.make_error(f"{error}.", line) from error


def _decode_keys(text: str, is_array: bool) -> Set[str]:
    if not is_array:
        return dict.fromkeys(_OBJECT.decode(text)).keys()
    items = (item for item in islice(_ARRAY.decode(text), 50) if memoryview(item)[0] == ord("{"))
    return {key for item in items for key in _OBJECT.decode(item)}
