"""Independent events in timed images, as trail camera surveys count them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.services.analysis.measurements import Measurements, Quantity
from yolocore.boxes import Ints


class CameraEvents(NamedTuple):
    """The events of one class. Each array has a row for each, by group and then by time."""

    groups: Ints
    starts: NDArray[np.datetime64]
    ends: NDArray[np.datetime64]
    image_counts: Ints
    max_counts: Ints  # the most objects in one image
    first_images: Ints

    def count_by_hour(self) -> Ints:
        return np.bincount(self.starts.astype("datetime64[h]").astype(int) % 24, minlength=24)


def find_events(measurements: Measurements, class_index: int) -> CameraEvents:
    """An event ends when its group, which is a camera, shows no such object for over the gap."""
    times, groups = measurements.table.summary.capture_times, measurements.groups.indices
    counts = measurements.compute_image_values(class_index, Quantity.COUNT)
    images = np.flatnonzero((counts > 0) & ~np.isnat(times))
    images = images[np.lexsort((times[images], groups[images]))]
    is_first = np.ones(len(images), bool)
    is_first[1:] = np.diff(times[images]).astype(int) > measurements.settings.event_gap_seconds
    is_first[1:] |= np.diff(groups[images]) != 0
    firsts, lasts = np.flatnonzero(is_first), np.flatnonzero(np.roll(is_first, -1))
    return CameraEvents(
        groups[images[firsts]],
        times[images[firsts]],
        times[images[lasts]],
        lasts - firsts + 1,
        np.maximum.reduceat(counts[images], firsts).astype(np.int64),
        images[firsts],
    )
