"""MOTChallenge's `gt.txt`: a row for each box in a directory of frames."""

import re
from pathlib import Path

from app.domain.datasets import LabelEntry, NamedBox, Problem
from app.formats.common import text
from app.formats.common.directories import DatasetDirectory, fold_name
from app.formats.common.format import FormatReader, LabelFormat
from app.formats.common.image_index import NoImageError
from app.formats.common.label_file import LabelFile
from app.formats.common.shapes import from_xywh
from yolocore.language import tr, tr_n

_CLASSES = (
    *("", "pedestrian", "person on vehicle", "car", "bicycle", "motorbike"),
    *("non-motorised vehicle", "static person", "distractor", "occluder"),
    *("occluder on the ground", "full occluder", "reflection", "crowd"),
)


class MotReader(FormatReader):
    """Reads rows of frame, track id, left, top, width, height, confidence and an optional class."""

    def can_read(self, file: LabelFile) -> bool:
        cells = text.split_row(file.first_row[:500])
        if not 6 <= len(cells) <= 10 or not all(map(text.is_number, cells)):
            return False
        has_ids = all(re.fullmatch(r"-?\d+(\.0*)?", cell) for cell in cells[:2])
        is_for_frames = "gt" in file.name.lower().split(".")
        return has_ids and is_for_frames and not self.source.is_named_after_an_image(file.path)

    def read_file(self, file: LabelFile) -> None:
        rows = [
            (line, text.parse_numbers(text.split_row(row), file.path, line))
            for line, row in file.iter_rows()
        ]
        if short_lines := [line for line, row in rows if len(row) < 6]:
            raise file.make_error(
                tr("a MOT row needs a frame, a track and four numbers."), short_lines[0]
            )
        frames, names = (
            self._index_frames(file, min(row[0] for _, row in rows)),
            self._get_class_names(file, rows),
        )
        # MOTChallenge counts pixels from 1. CVAT and Datumaro, which add labels.txt, count from 0.
        origin = int(file.path.with_name("labels.txt") not in self.source.label_candidates)
        entries: dict[float, LabelEntry] = {}
        for line, row in rows:
            if row[0] not in entries:
                entries[row[0]] = LabelEntry(frames.get(row[0], file.path), file.path, [])
            entry, confidence = entries[row[0]], row[6] if len(row) > 6 else 1
            name = names.get(row[7] if len(row) > 7 else 1) if names else _CLASSES[1]
            if name is None:
                raise file.make_error(
                    tr("class {number:g} is used, but not listed.", number=row[7]), line
                )
            if confidence and name:
                left, top, width, height = row[2:6]
                xyxy = from_xywh(left - origin, top - origin, width, height)
                entry.boxes.append(NamedBox(name, xyxy))
                entry.has_scores |= 0 < confidence < 1
            else:
                entry.skipped_count += 1
        matched = [entry for frame, entry in entries.items() if frame in frames]
        self.ignored_region_count += sum(entry.skipped_count for entry in matched)
        self.dataset.entries += matched
        if missing_count := len(entries) - len(matched):
            message = tr_n(
                "Not imported: {count:,} frame that was not found.",
                "Not imported: {count:,} frames that were not found.",
                missing_count,
            )
            self.dataset.problems.append(Problem(file.path, message))

    def _find_frame_directory(self, file: LabelFile) -> DatasetDirectory | None:
        """Return the image directory named after `file`, or the one next to it or to its `gt`."""
        directories = [
            directory for directory in self.source.index.directories.values() if directory.images
        ]
        sequence_directory = (
            file.path.parent.parent if file.path.parent.name.lower() == "gt" else file.path.parent
        )
        name = fold_name(file.stem).removesuffix(".gt")
        named = [directory for directory in directories if name != "gt" and name in directory.parts]
        adjacent = [
            directory
            for directory in directories
            if sequence_directory in (directory.path, directory.path.parent)
        ]
        matches = (
            named
            or [directory for directory in adjacent if directory.path.name == "img1"]
            or adjacent
        )
        return matches[0] if len(matches) == 1 else None

    def _index_frames(self, file: LabelFile, first_frame: float) -> dict[float, Path]:
        """Return the images by frame number, which is the last number in each file name."""
        directory = self._find_frame_directory(file)
        images = (
            [path for images_of_stem in directory.images.values() for _, path in images_of_stem]
            if directory
            else []
        )
        numbers = [
            int(last[1]) for path in images if (last := re.search(r"(\d{1,9})\D*$", path.stem))
        ]
        if not images or len(set(numbers)) < len(images):
            raise NoImageError(
                tr("it labels the frames of a clip, and no folder of them was found.")
            )
        offset = int(min(numbers) == 0 and first_frame >= 1)  # CVAT's files count from 0
        return {number + offset: path for number, path in zip(numbers, images, strict=True)}

    def _get_class_names(
        self, file: LabelFile, rows: list[tuple[int, list[float]]]
    ) -> dict[float, str]:
        """Return the class names by index, or {} if the eighth column is a world coordinate."""
        if not all(len(row) > 7 and row[7] >= 0 and row[7].is_integer() for _, row in rows):
            return {}
        if class_list := self.class_names.find_nearest_list(file.path.parent):
            return dict(enumerate(class_list.names, 1))
        return dict(enumerate(_CLASSES))


FORMAT = LabelFormat("mot", "MOT", MotReader)
