"""An in-memory cache of decoded images at training size."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from yolocore.boxes import Region
from yolocore.data.sample import Sample
from yolocore.errors import InputError, Stopped
from yolocore.images import IntensityRange, RgbImage, read_image
from yolocore.language import tr
from yolocore.letterbox import resize_image, scale_to_long_side
from yolocore.threads import map_ahead


class UnreadableError(Exception):
    """A sample's file is corrupt, missing or changed. `ImageCache.unreadable` has the reason."""


class ImageCache:
    """A thread-safe cache of the images of a run's samples, up to `limit_bytes`.

    A full cache evicts nothing. With shuffled epochs, that gives the higher hit rate.
    """

    def __init__(
        self,
        samples: Sequence[Sample],
        image_size: int,
        limit_bytes: int,
        intensity: IntensityRange | None = None,
        should_stop: Callable[[], bool] = lambda: False,
    ) -> None:
        self.image_size = image_size
        self.used_bytes = 0
        self.unreadable: dict[Path, str] = {}
        self.should_stop = should_stop
        self._limit_bytes = limit_bytes
        self._intensity = intensity
        self._images: dict[tuple[Path, Region | None], RgbImage] = {}
        self._samples_by_path: defaultdict[Path, list[Sample]] = defaultdict(list)
        for sample in samples:
            self._samples_by_path[sample.path].append(sample)
        self._file_locks = {path: threading.Lock() for path in self._samples_by_path}
        self._lock = threading.Lock()

    def get_image(self, sample: Sample) -> RgbImage:
        """Return the image of `sample`, with its longer side at `image_size`.

        An unreadable file raises `UnreadableError`, and too many of them raise `InputError`.
        """
        with self._file_locks[sample.path]:
            if (key := (sample.path, sample.region)) in self._images:
                return self._images[key]
            if sample.path in self.unreadable:
                raise UnreadableError
            if self.should_stop():
                raise Stopped
            try:
                sample.require_same_size()
                min_long_side = None if sample.region else self.image_size
                decoded = read_image(sample.path, self._intensity, min_long_side)
            except InputError as error:
                self.unreadable[sample.path] = str(error)
                if len(self.unreadable) > len(self._samples_by_path) // 10 + 1:
                    raise self.make_limit_error(sample.path) from error
                raise UnreadableError from error
            # One decode serves all the tiles of a file.
            for sibling in self._samples_by_path[sample.path]:
                sibling_key = sibling.path, sibling.region
                if sibling_key not in self._images and self._reserve_bytes(sibling):
                    self._images[sibling_key] = self._crop_and_resize(decoded, sibling).copy()
            return (
                self._images[key] if key in self._images else self._crop_and_resize(decoded, sample)
            )

    def iter_readable(self, samples: Sequence[Sample]) -> Iterator[tuple[Sample, RgbImage]]:
        """Yield the readable `samples` with their images, which are prefetched on threads."""

        def try_get_image(sample: Sample) -> RgbImage | None:
            try:
                return self.get_image(sample)
            except UnreadableError:
                return None

        for sample, image in zip(samples, map_ahead(try_get_image, samples), strict=True):
            if self.should_stop():
                raise Stopped
            if image is not None:
                yield sample, image

    def make_limit_error(self, path: Path) -> InputError:
        """Return the error for too many unreadable files, with `path` as the example."""
        return InputError(
            tr(
                "Too many images cannot be read ({count:,} of {total:,}). {error}",
                count=len(self.unreadable),
                total=len(self._samples_by_path),
                error=self.unreadable[path],
            )
        )

    def _reserve_bytes(self, sample: Sample) -> bool:
        width, height = scale_to_long_side(sample.size_wh, self.image_size)
        with self._lock:
            fits = self.used_bytes + width * height * 3 <= self._limit_bytes
            self.used_bytes += width * height * 3 * fits
        return fits

    def _crop_and_resize(self, decoded: RgbImage, sample: Sample) -> RgbImage:
        if sample.region:
            left, top, right, bottom = sample.region
            decoded = decoded[top:bottom, left:right]
        return resize_image(decoded, scale_to_long_side(sample.size_wh, self.image_size))
