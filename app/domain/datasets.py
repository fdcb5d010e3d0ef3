"""Data types for importing and exporting labels. Classes are identified by name."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from app.domain.labels import Corners, ImageFile, ImageState, Split

# The coordinate frame of labels that state no size: after or before the EXIF rotation.
ExifInterpretation = Literal["upright", "stored"]


class NamedBox(NamedTuple):
    """A box that identifies its class by name instead of by id."""

    name: str
    xyxy: Corners
    crowd: bool = False
    difficult: bool = False


@dataclass(frozen=True, slots=True)
class Problem:
    """A user-facing error message about one file."""

    file: Path
    message: str

    def as_record(self) -> dict[str, str]:
        return {"file": str(self.file), "message": self.message}

    def __str__(self) -> str:
        return self.message if str(self.file) in self.message else f"{self.file}: {self.message}"


@dataclass(slots=True)
class LabelEntry:
    """The labels of one image, as parsed from a label file."""

    image: Path
    label_file: Path
    boxes: list[NamedBox]
    size_wh: tuple[int, int] | None = None  # as the file states it
    split: Split | None = None
    is_normalized: bool = False  # coordinates are fractions of the image size
    degrees: Sequence[float] = ()  # rotation of each box, applied in pixel coordinates
    outline_count: int = 0  # boxes derived from polygons or other shapes
    skipped_count: int = 0  # annotations that produced no box
    has_ids: bool = False  # boxes have ids, so identical ones are not duplicates
    has_scores: bool = False  # the boxes have detector scores
    warning: str = ""  # why the labels need review before training
    embedded_image: bytes | None = None  # encoded image, if it has no file


@dataclass(frozen=True)
class Interpretation:
    """One interpretation of an ambiguous file, with sample entries labelled accordingly."""

    value: str  # the value of `Question.option` that selects it
    title: str
    samples: Sequence[LabelEntry] = ()


@dataclass(frozen=True)
class Question:
    """An ambiguity in a dataset, resolved by the `ImportOptions` field named `option`."""

    option: str
    text: str
    interpretations: Sequence[Interpretation]
    selected: str  # the most likely interpretation, which the entries use
    is_resolved: bool  # by the user or the data, so no prompt is needed


@dataclass(frozen=True)
class TableColumns:
    """The first rows of a table, and the role assigned to each column."""

    file: Path
    titles: Sequence[str]  # empty where the table has no header
    rows: Sequence[Sequence[str]]
    roles: Sequence[str]
    needs_image: bool  # False for a sidecar file
    is_inferred: bool  # from the cell values, since the titles are unknown


@dataclass(frozen=True)
class ImportOptions:
    """User overrides for an import. A field that is None is inferred from the files."""

    format: str | None = None
    images: Path | None = None  # an additional directory to search for images
    exif: ExifInterpretation | None = None
    layout: str | None = None  # the meaning of a box's four numbers
    columns: Sequence[str] | None = None  # the role of each column of a table
    names: str | None = None  # the class list to use
    extra: str | None = None  # the meaning of a YOLO row's columns after the fifth
    zip_encoding: str | None = None  # of the file names in a zip


@dataclass
class Dataset:
    """The labels and problems parsed from all files of one format."""

    classes: list[str] = field(default_factory=list)  # in the source's order, if it has one
    entries: list[LabelEntry] = field(default_factory=list)
    unlabelled: dict[Path, Split | None] = field(default_factory=dict)  # listed only
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    columns: TableColumns | None = None
    unread: list[Path] = field(default_factory=list)  # label files rejected in `problems`
    has_missing_images: bool = False  # a label file names an image that was not found
    is_inferred: bool = False  # classes or columns were inferred, so it ranks last


@dataclass(frozen=True, slots=True)
class ImageRecord:
    """An image to insert into a project, with validated boxes."""

    file: ImageFile
    boxes: list[NamedBox] = field(default_factory=list)
    state: ImageState = ImageState.UNLABELLED
    split: Split | None = None


@dataclass(frozen=True, slots=True)
class ExportImage:
    """An image in an export. `name` is unique there, with and without its extension."""

    name: str
    size_wh: tuple[int, int]
    boxes: list[NamedBox]
    split: Split | None = None
