"""The preview of an import, and its notes for the user."""

import re
import shutil
import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from app.domain.datasets import (
    ImageRecord,
    ImportOptions,
    Interpretation,
    Problem,
    Question,
    TableColumns,
)
from app.domain.labels import ImageFile, ImageState
from app.formats.common.format import LabelFormat
from app.formats.directory_scan import format_file_names
from app.services.exchange.box_validation import BoxValidator
from yolocore.language import tr, tr_n


@dataclass
class ImportPreview:
    """The validated content of a source, before it is written to the store."""

    source: Path
    options: ImportOptions
    formats: list[LabelFormat] = field(default_factory=list)  # in use, the main one first
    other_formats: list[LabelFormat] = field(default_factory=list)  # present but unused
    classes: list[str] = field(default_factory=list)
    records: list[ImageRecord] = field(default_factory=list)  # new, or newly labelled
    conflicts: list[ImageRecord] = field(default_factory=list)  # differ from the project
    unchanged: int = 0
    still_unlabelled: list[ImageRecord] = field(default_factory=list)  # of the unchanged
    boxes: Counter[str] = field(default_factory=Counter)  # of the records, by class
    counts: Counter[str] = field(default_factory=Counter)  # `BoxValidator` changes
    problems: list[Problem] = field(default_factory=list)
    reader_notes: list[str] = field(default_factory=list)  # notes from the readers
    questions: list[Question] = field(default_factory=list)
    columns: TableColumns | None = None
    files: Counter[str] = field(default_factory=Counter)  # file counts by category
    unread: list[Path] = field(default_factory=list)
    unreadable_directories: list[Path] = field(default_factory=list)  # also in `unread`
    clips: list[Path] = field(default_factory=list)
    possibly_labelled: set[Path] = field(default_factory=set)  # an unread file may label these
    all_labels_read: bool = True
    has_missing_images: bool = False
    sample_files: dict[Path, ImageFile] = field(default_factory=dict)  # for the questions
    extracted_directories: list[Path] = field(
        default_factory=list
    )  # directories that `discard` deletes

    @property
    def format(self) -> LabelFormat | None:
        return next(iter(self.formats), None)

    @property
    def unlabelled(self) -> list[ImageRecord]:
        records = self.records + self.still_unlabelled
        return [record for record in records if record.state is ImageState.UNLABELLED]

    @property
    def maybe_empty_count(self) -> int:
        """The number of unlabelled images that the user may be offered to mark as empty."""
        return len(self.unlabelled) if self.formats and self.all_labels_read else 0

    def get_sample_records(
        self, question: Question, interpretation: Interpretation
    ) -> list[ImageRecord]:
        """Return sample images with the boxes that `interpretation` gives them."""
        validator = BoxValidator(
            interpretation.value if question.option == "exif" else self.options.exif
        )
        samples = [entry for entry in interpretation.samples if entry.image in self.sample_files]
        return [
            validator.validate_entry(entry, self.sample_files[entry.image]) for entry in samples
        ]

    def discard(self) -> None:
        for directory in self.extracted_directories:
            shutil.rmtree(directory, ignore_errors=True)


def collect_notes(preview: ImportPreview) -> list[str]:
    """Return the informational messages of `preview`, apart from its problems and questions."""
    counts = preview.counts
    counted = {
        tr_n(
            "{count:,} polygon or other shape became its bounding box.",
            "{count:,} polygons and other shapes became their bounding boxes.",
            counts["outlines"],
        ): counts["outlines"],
        tr_n(
            "{count:,} box was identical to another and was removed.",
            "{count:,} boxes were identical to others and were removed.",
            counts["duplicates"],
        ): counts["duplicates"],
        tr_n(
            "{count:,} box is identical to another. It has an id of its own, and was kept.",
            "{count:,} boxes are identical to others. They have ids of their own, and were kept.",
            counts["repeated"],
        ): counts["repeated"],
        tr_n(
            "The boxes of {count:,} photo were turned with its EXIF rotation.",
            "The boxes of {count:,} photos were turned with their EXIF rotation.",
            counts["turned"],
        ): counts["turned"],
        tr_n(
            "{count:,} image is marked unfinished, and will not train until you have checked it.",
            "{count:,} images are marked unfinished, and will not train until you have checked "
            "them.",
            counts["unfinished"],
        ): counts["unfinished"],
        tr_n(
            "The project has {count:,} of the images already.",
            "The project has {count:,} of these images already.",
            preview.unchanged,
        ): preview.unchanged,
        tr_n(
            "There is {count:,} video clip, whose frames the window can add: {names}.",
            "There are {count:,} video clips, whose frames the window can add: {names}.",
            len(preview.clips),
            names=format_file_names(preview.clips),
        ): len(preview.clips),
    }
    others = (
        tr("There are {format} labels too, which were not used.", format=label_format.title)
        for label_format in preview.other_formats
    )
    titles = ", ".join(label_format.title for label_format in preview.formats)
    mixed = [tr("The labels are in several formats: {titles}.", titles=titles)] * (
        len(preview.formats) > 1
    )
    sentences = (sentence for sentence, count in counted.items() if count)
    return list(
        dict.fromkeys(
            [
                *mixed,
                *preview.reader_notes,
                *_describe_similar_names(preview.classes),
                *sentences,
                *others,
            ]
        )
    )


def _describe_similar_names(classes: list[str]) -> list[str]:
    """Return a message for each group of `classes` that differ only in case or punctuation."""
    groups = defaultdict(list)
    for name in classes:
        groups[re.sub(r"[\s_.,-]", "", unicodedata.normalize("NFKC", name).casefold())].append(name)
    return [
        tr(
            "The classes {names} differ only in how they are typed. If they are one, merge them.",
            names=", ".join(f"“{name}”" for name in names),
        )
        for names in groups.values()
        if len(names) > 1
    ]
