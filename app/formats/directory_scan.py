"""Directory traversal, and classification of media files by extension."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from app.domain.datasets import Problem
from app.formats.ignore_patterns import OPAQUE_SUFFIXES, is_ignored_file
from app.formats.output_manifest import MANIFEST_NAME, is_format_2_output, read_manifest
from yolocore.images import IMAGE_SUFFIXES
from yolocore.language import tr, tr_n

# Not .lrv or .lrf: they are low-resolution copies of other clips, which would be counted twice.
_VIDEOS = (
    ".mp4 .m4v .mov .qt .3gp .3g2 .f4v .ismv .mj2 .avi .divx .mkv .webm .wmv .asf .wtv .dvr-ms "
    ".mpg .mpeg .mpe .m1v .m2v .mpv .vob .vro .mod .tod .ts .mts .m2ts .m2t .flv .ogv .ogm .mxf "
    ".gxf .dv .dif .rm .rmvb .nut .ivf .y4m .mjpeg .mjpg .dav .ifv "
    ".h261 .h263 .h264 .264 .avc .h265 .265 .hevc .h266 .266 .vvc .obu .vc1"
)
VIDEO_SUFFIXES = frozenset(_VIDEOS.split())
LABEL_SUFFIXES = (".xml", ".json", ".jsonl", ".ndjson", ".txt", ".csv", ".tsv", ".yaml", ".yml")
_UNSUPPORTED_IMAGES = (
    ".avif .heic .heif .hif .gif .jxl .jp2 .j2k .jpf .jpx .jxr .wdp .psd .xcf .svg .ico .tga .pcx "
    ".ppm .pgm .pbm .pnm .exr .hdr .dds .dib .mpo .qoi "
    ".dng .cr2 .cr3 .crw .nef .nrw .arw .srf .sr2 .orf .raf .rw2 .pef .srw .x3f .3fr .iiq .raw "
    ".dcm .dicom .nii .svs .ndpi .czi .nd2 .lif .fits .fit"
)
UNSUPPORTED_IMAGE_SUFFIXES = frozenset(_UNSUPPORTED_IMAGES.split()) - IMAGE_SUFFIXES
_MASK_DIRECTORIES = ("SegmentationClass", "SegmentationObject")  # Pascal VOC's masks
_YOLO_RUNS = re.compile(r"detect|segment|pose|obb|classify|track|(train|val|predict)(-\w+)?")
_SYSTEM_DIRECTORY = re.compile(
    r"\..*|__MACOSX|__pycache__|@eaDir|[#@]recycle|[#@]snapshot|@Recently-Snapshot|\$?RECYCLE\.BIN"
    r"|RECYCLE[RD]|System Volume Information|FOUND\.\d{3}|lost\+found",
    re.IGNORECASE,
)
_MAX_NAMED_MEDIA_FILES = 10
OnUnreadable = Callable[[Problem], object]


@dataclass
class ImageListing:
    """An iterable of the images in some directories, with the other media found there.

    Names are kept as strings and only roughly sorted: at 100,000 files, `Path` objects or a natural
    sort would delay the first image.
    """

    names_by_directory: list[tuple[Path, list[str]]] = field(default_factory=list)
    clips: list[Path] = field(default_factory=list)
    unsupported: list[Path] = field(default_factory=list)  # images in unsupported formats
    unknown: list[Path] = field(default_factory=list)  # files whose extension is in no list
    unreadable_directories: list[Problem] = field(default_factory=list)

    def get_problems(self) -> list[Problem]:
        """Return a problem for each directory, and each possible media file, that is not read."""
        return [
            *self.unreadable_directories,
            *(Problem(path, describe_unsupported([path])) for path in self.unsupported),
            *(Problem(path, _describe_unknown([path])) for path in self._find_unknown_media()),
        ]

    def describe_skipped(self) -> list[str]:
        """Return the content of `get_problems` as notes, with the files grouped by cause."""
        notes = (
            *(problem.message for problem in self.unreadable_directories),
            describe_unsupported(self.unsupported),
            _describe_unknown(self._find_unknown_media()),
        )
        return list(filter(None, notes))

    def _find_unknown_media(self) -> list[Path]:
        return [path for path in self.unknown if is_binary_file(path)]

    def __iter__(self) -> Iterator[Path]:
        return (directory / name for directory, names in self.names_by_directory for name in names)

    def __len__(self) -> int:
        return sum(len(names) for _, names in self.names_by_directory)


def walk_directory(
    directory: Path, on_unreadable: OnUnreadable
) -> Iterator[tuple[Path, list[str]]]:
    """Yield `directory` and each subdirectory with its file names, skipping system files.

    `on_unreadable` receives a problem for each directory that cannot be listed.
    """

    def report_error(error: OSError) -> None:
        path = Path(error.filename or directory)
        is_absent = isinstance(error, FileNotFoundError | NotADirectoryError)
        if path != directory or not is_absent:
            message = tr(
                "The folder {name} cannot be read, so its files were left out: {cause}.",
                name=_to_printable(path.relative_to(directory.parent).as_posix()),
                cause=error.strerror or error,
            )
            on_unreadable(Problem(path, message))

    visited: set[Path] = set()
    outputs = defaultdict[Path, set[str]](set)  # the files that Boxwright wrote, by directory
    for parent, children, names in os.walk(directory, onerror=report_error, followlinks=True):
        current = Path(parent)
        has_manifest = MANIFEST_NAME in names
        resolved = current.resolve()
        if resolved in visited or (visited and has_manifest and is_format_2_output(current)):
            children.clear()
            continue
        visited.add(resolved)
        for entry in read_manifest(current) if has_manifest else ():
            path = current / os.fsdecode(entry.name)
            outputs[path.parent].add(path.name)
        if "project.sqlite" in names:  # skip a project's generated files
            children[:] = set(children) - {"runs", "backups", "results"}
        children[:] = sorted(
            name
            for name in children
            if not is_system_name(name) and not name.startswith(_MASK_DIRECTORIES)
        )
        excluded = outputs.pop(current, set())
        # A link to a directory on an unplugged drive is listed as a file.
        for name in sorted(name for name in names if "." not in name):
            try:
                (current / name).stat()
            except OSError as error:
                if os.path.islink(current / name):  # noqa: PTH114
                    report_error(error)
                    excluded.add(name)
        yield current, sorted(name for name in set(names) - excluded if not name.startswith("."))


def walk_with_detector_output(
    root: Path, on_unreadable: OnUnreadable
) -> Iterator[tuple[Path, list[str], Path | None]]:
    """Yield like `walk_directory`, adding the enclosing detector output directory or None."""
    output_directory: Path | None = None
    for directory, names in walk_directory(root, on_unreadable):
        if output_directory is None or not directory.is_relative_to(output_directory):
            is_run = "results.csv" in names and ("opt.yaml" in names or "args.yaml" in names)
            is_in_runs = directory.parent.name == "runs" and _YOLO_RUNS.fullmatch(directory.name)
            output_directory = directory if directory != root and (is_run or is_in_runs) else None
        yield directory, names, output_directory


def list_images(paths: Iterable[Path]) -> ImageListing:
    """List the images under `paths`. A path to a file counts as an image whatever its suffix."""
    listing, image_suffixes = ImageListing(), tuple(IMAGE_SUFFIXES)
    for path in paths:
        if not path.is_dir():
            listing.names_by_directory.append((path.parent, [path.name]))
        walk = walk_with_detector_output(path, listing.unreadable_directories.append)
        for directory, names, output_directory in walk:
            if output_directory:
                continue
            images = [name for name in names if name.lower().endswith(image_suffixes)]
            listing.names_by_directory.append((directory, sorted(sorted(images), key=len)))
            for name in sorted(set(names).difference(images)):
                if (suffix := get_suffix(name)) in VIDEO_SUFFIXES:
                    listing.clips.append(directory / name)
                elif suffix in UNSUPPORTED_IMAGE_SUFFIXES:
                    listing.unsupported.append(directory / name)
                elif not (
                    suffix in LABEL_SUFFIXES
                    or suffix in OPAQUE_SUFFIXES
                    or is_ignored_file(directory.name, name, suffix)
                ):
                    listing.unknown.append(directory / name)
    return listing


def is_binary_file(path: Path) -> bool:
    """Return whether `path` has a null byte near its start, or cannot be read."""
    try:
        if not path.is_file():  # opening a named pipe would block
            return True
        with path.open("rb") as file:
            return b"\0" in file.read(1024)
    except OSError:
        return True


def is_system_name(name: str) -> bool:
    """Return whether `name` is a file or directory that the operating system creates."""
    is_cache = name.lower() in ("thumbs.db", "desktop.ini")
    return is_cache or bool(_SYSTEM_DIRECTORY.fullmatch(name))


def get_suffix(name: str) -> str:
    """Return the lower-case extension of `name`, without the cost of constructing a `Path`."""
    stem, dot, suffix = name.rpartition(".")
    return dot + suffix.lower() if stem else ""


def is_image(path: Path) -> bool:
    return get_suffix(path.name) in IMAGE_SUFFIXES


def describe_unsupported(images: Sequence[Path]) -> str:
    """Return a message that counts and names the unsupported `images`, or "" if there are none."""
    if not images:
        return ""
    kinds = Counter(path.suffix[1:].upper() for path in images)
    return tr_n(
        "{count:,} picture is in a format that Boxwright does not read ({kinds}): {names}. "
        "Save it as JPEG or PNG.",
        "{count:,} pictures are in formats that Boxwright does not read ({kinds}): {names}. "
        "Save them as JPEG or PNG.",
        len(images),
        kinds=", ".join(kind for kind, _ in kinds.most_common()),
        names=format_file_names(images, _MAX_NAMED_MEDIA_FILES),
    )


def _describe_unknown(files: Sequence[Path]) -> str:
    if not files:
        return ""
    return tr_n(
        "{count:,} file has no known image or video extension, and was not read: {names}.",
        "{count:,} files have no known image or video extension, and were not read: {names}.",
        len(files),
        names=format_file_names(files, _MAX_NAMED_MEDIA_FILES),
    )


def format_file_names(paths: Sequence[Path], max_count: int = 3) -> str:
    """Return the first `max_count` file names of `paths`, for a message."""
    names = [_to_printable(path.name) for path in paths[:max_count]]
    return ", ".join([*names, *["…"] * (len(paths) > max_count)])


def _to_printable(name: str) -> str:
    """Replace the surrogates of a file name that is not UTF-8, which no report could encode."""
    return name.encode(errors="replace").decode()
