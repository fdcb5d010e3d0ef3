"""The image and video files that detection runs on."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from app.domain.file_names import make_sort_key
from app.formats.directory_scan import list_images
from app.services.media.video import is_video
from app.services.system.paths import to_absolute_path
from yolocore.errors import InputError
from yolocore.language import tr


@dataclass(frozen=True)
class FileSource:
    """Files in natural name order. `directory` is set if they are one directory's content."""

    paths: list[Path]
    title: str
    directory: Path | None = None
    notes: tuple[str, ...] = ()  # on the files and directories that were not read


class ImageFiles(FileSource):
    """Still images."""


class VideoFiles(FileSource):
    """Video files."""

    @property
    def is_batch(self) -> bool:
        return len(self.paths) > 1 or self.directory is not None


def find_media(paths: Sequence[Path]) -> tuple[ImageFiles, VideoFiles]:
    """Return the images and the videos in `paths`. Directories are searched recursively."""
    images: list[Path] = []
    clips: list[Path] = []
    skipped: list[str] = []
    for path in paths:
        if path.is_dir():
            listing = list_images([path])
            images += sorted(listing, key=lambda file: make_sort_key(str(file)))
            clips += sorted(listing.clips, key=lambda file: make_sort_key(str(file)))
            skipped += listing.describe_skipped()
        elif path.exists():
            (clips if is_video(path) else images).append(path)
        else:
            raise InputError(tr("{path} does not exist.", path=path))
    directory = paths[0] if len(paths) == 1 and paths[0].is_dir() else None
    title = to_absolute_path(paths[0] if len(paths) == 1 else paths[0].parent).name
    notes = tuple(dict.fromkeys(skipped))
    return (
        ImageFiles(list(dict.fromkeys(images)), title, directory, notes),
        VideoFiles(list(dict.fromkeys(clips)), title, directory, notes),
    )


def create_no_media_error(files: FileSource) -> InputError:
    return InputError(
        " ".join(files.notes) or tr("{path} holds no images or videos.", path=files.directory)
    )
