"""Sinks that write something for each result: annotated images, video, crops, tables, labels.

Each is a context manager that yields a function, and completes its files when the block ends.
"""

import json
import math
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import ExifTags, Image

from app.domain.datasets import ImageRecord, NamedBox, Problem
from app.domain.file_names import UniqueNames
from app.domain.results import ImageResult, Provenance
from app.formats.spreadsheet import escape_formula, open_csv_writer
from app.services.media.drawing import draw_detections
from yolocore.errors import InputError
from yolocore.images import RgbImage, write_image
from yolocore.inference.predictor import PredictorInfo
from yolocore.language import tr

_BOX_COLUMNS = "filename,frame,width,height,class,score,xmin,ymin,xmax,ymax"
_MAX_JPEG_SIDE = 65_500


@dataclass(frozen=True)
class SinkOptions:
    annotated: bool = True  # images with their boxes drawn, or a video of such frames
    tables: bool = True
    crops: bool = False
    label_format: str | None = None

    @property
    def needs_images(self) -> bool:
        return self.annotated or self.crops


@dataclass(frozen=True)
class ClassInfo:
    """A predictor's classes, with their colors and the indices of those that are counted."""

    predictor: PredictorInfo
    colors: Sequence[str]
    selected: Sequence[int]

    @property
    def names(self) -> tuple[str, ...]:
        return self.predictor.classes


class SinkInput(NamedTuple):
    result: ImageResult
    image: RgbImage | None = None
    subdirectory: Path = Path()  # of the source file, which the output repeats
    is_readable: bool = True  # if not, it is only entered in the tables


Sink = Callable[[SinkInput], None]
Renderer = Callable[[ImageResult, RgbImage], RgbImage]
_NamedSink = Callable[[ImageResult, RgbImage | None, Path], None]  # the path has no suffix


@contextmanager
def open_sinks(
    directory: Path,
    options: SinkOptions,
    classes: ClassInfo,
    on_problem: Callable[[Problem], object],
    render: Renderer | None = None,
    as_video: bool = False,
) -> Iterator[Sink]:
    """Yield one sink for all that `options` select. A failure on one image goes to `on_problem`."""
    stems = defaultdict[Path, UniqueNames](UniqueNames)

    def draw_boxes(result: ImageResult, image: RgbImage) -> RgbImage:
        return draw_detections(image, result.detections, classes.names, classes.colors)

    def write(item: SinkInput) -> None:
        result, image, subdirectory, is_readable = item
        stem = get_source_stem(result)
        stem = (
            stems[subdirectory].allocate(stem)
            if result.is_still
            else f"{stem}_{result.frame_index:06}"
        )
        for sink in sinks if is_readable else sinks[: options.tables]:
            try:
                sink(result, image, subdirectory / stem)
            except (MemoryError, InputError) as error:
                if not result.is_still:
                    raise
                on_problem(describe_failure(Path(result.source), error))

    with ExitStack() as stack:
        open_annotated = _open_video if as_video else _open_annotated_images
        selection = (
            (options.tables, _open_tables(directory, classes)),
            (options.annotated, open_annotated(directory, render or draw_boxes)),
            (options.crops, _open_crops(directory / "crops", classes.names)),
            (options.label_format, _open_labels(directory, options.label_format, classes)),
        )
        sinks = [stack.enter_context(sink) for is_selected, sink in selection if is_selected]
        yield write


def describe_failure(path: Path, error: MemoryError | InputError) -> Problem:
    if isinstance(error, MemoryError):
        return Problem(path, tr("{path} needs more memory than is free.", path=path))
    return Problem(path, str(error))


def get_source_stem(result: ImageResult) -> str:
    return result.source.stem if isinstance(result.source, Path) else "live"


@contextmanager
def _open_annotated_images(directory: Path, render: Renderer) -> Iterator[_NamedSink]:
    def write(result: ImageResult, image: RgbImage | None, name: Path) -> None:
        if image is not None:
            _save_image(directory / name, render(result, image), result)

    yield write


@contextmanager
def _open_video(directory: Path, render: Renderer) -> Iterator[_NamedSink]:
    from app.services.media.video_writer import open_video_writer

    writer = None

    def write(result: ImageResult, image: RgbImage | None, name: Path) -> None:
        nonlocal writer
        assert image is not None
        path = directory / f"{get_source_stem(result)}.mp4"
        writer = writer or stack.enter_context(open_video_writer(path))
        writer.write_frame(render(result, image), result.seconds or 0)

    with ExitStack() as stack:
        yield write


@contextmanager
def _open_crops(directory: Path, class_names: Sequence[str]) -> Iterator[_NamedSink]:
    directories = [directory / name for name in map(UniqueNames().allocate, class_names)]

    def write(result: ImageResult, image: RgbImage | None, name: Path) -> None:
        if image is not None:
            boxes = zip(result.detections.xyxy, result.detections.classes, strict=True)
            for number, ((x1, y1, x2, y2), class_index) in enumerate(boxes, 1):
                crop = image[int(y1) : math.ceil(y2), int(x1) : math.ceil(x2)]
                _save_image(directories[class_index] / f"{name}_{number}", crop, result)

    yield write


@contextmanager
def _open_labels(
    directory: Path, label_format: str | None, classes: ClassInfo
) -> Iterator[_NamedSink]:
    from app.services.datasets.image_files import read_image_metadata
    from app.services.exchange.dataset_export import WRITERS, write_dataset

    records: list[ImageRecord] = []

    def write(result: ImageResult, image: RgbImage | None, name: Path) -> None:
        path, detections = Path(result.source), result.detections
        if image is not None and not result.is_still:
            write_image(path := Path(frame_directory, f"{name}.jpg"), image)
        boxes = [
            NamedBox(classes.names[class_index], tuple(xyxy))
            for class_index, xyxy in zip(detections.classes, detections.xyxy.tolist(), strict=True)
        ]
        records.append(ImageRecord(read_image_metadata(path), boxes))

    with tempfile.TemporaryDirectory() as frame_directory:
        yield write
        if records and label_format:
            writer, intensity = WRITERS[label_format], classes.predictor.intensity
            write_dataset(records, list(classes.names), directory / label_format, writer, intensity)


@contextmanager
def _open_tables(directory: Path, classes: ClassInfo) -> Iterator[_NamedSink]:
    """Write boxes.csv, counts.csv and detections.json."""
    names, selected, record_count = classes.names, set(classes.selected), 0

    def write(result: ImageResult, image: RgbImage | None, name: Path) -> None:
        nonlocal record_count
        detections, extra_columns = result.detections, _get_extra_columns(result)
        if not record_count:
            boxes_table.writerow([*_BOX_COLUMNS.split(","), *extra_columns])
        location = [escape_formula(str(result.source)), result.frame_index]
        columns = detections.classes, detections.scores, detections.xyxy.round(2)
        for class_index, score, xyxy, *extra in zip(
            *(column.tolist() for column in columns), *extra_columns.values(), strict=True
        ):
            description = escape_formula(names[class_index]), f"{score:.4f}"
            boxes_table.writerow([*location, *result.size_wh, *description, *xyxy, *extra])
        counts = np.bincount(detections.classes, minlength=len(names)).tolist()
        # A class that was not counted is blank, since 0 would say that there were none.
        cells = (count if index in selected else None for index, count in enumerate(counts))
        counts_table.writerow([*location, len(detections), *cells])
        record = result.to_json(names)
        record["counts"] = {name: count for name, count in zip(names, counts, strict=True) if count}
        json_file.write((",\n" if record_count else "\n") + json.dumps(record))
        record_count += 1

    # The file names are not known yet, and may need the byte order mark that Excel requires.
    with (
        open_csv_writer(directory / "boxes.csv", for_excel=True) as boxes_table,
        open_csv_writer(directory / "counts.csv", for_excel=True) as counts_table,
        (directory / "detections.json").open("w", encoding="ascii") as json_file,
    ):
        counts_table.writerow(["filename", "frame", "total", *map(escape_formula, names)])
        json_file.write("[")
        yield write
        json_file.write("\n]\n")


def _get_extra_columns(result: ImageResult) -> dict[str, Sequence[object]]:
    detections, columns = result.detections, dict[str, Sequence[object]]()
    if detections.track_ids is not None:
        columns["seconds"] = [round(result.seconds or 0, 3)] * len(detections)
        columns["track"] = detections.track_ids.tolist()
    if (provenance := detections.columns.get("provenance")) is not None:
        columns["origin"] = [Provenance(value).name.lower() for value in provenance.tolist()]
    return columns


def _save_image(name: Path, image: RgbImage, result: ImageResult) -> None:
    """Save `image` as `name` plus a suffix, with the capture time of its source."""
    exif = Image.Exif()
    if capture_time := result.metadata.taken:
        tags = exif.get_ifd(ExifTags.IFD.Exif)
        tags[ExifTags.Base.DateTimeOriginal] = f"{capture_time:%Y:%m:%d %H:%M:%S}"
    name.parent.mkdir(parents=True, exist_ok=True)
    suffix = "jpg" if max(image.shape) <= _MAX_JPEG_SIDE else "png"
    Image.fromarray(image).save(f"{name}.{suffix}", quality=95, exif=exif)
