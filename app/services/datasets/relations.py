"""Relations between images that leak information from one split to another."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from app.domain.labels import ProjectImage
from app.domain.progress import Progress
from app.services.datasets import duplicates
from app.services.datasets.appearance import Appearances
from app.services.datasets.duplicates import COPY_IOU, RelativeLabels
from app.services.datasets.overlaps import find_overlapping_tiles
from yolocore.boxes import Flags, Floats, Ints
from yolocore.images import RgbImage

_GAP_FRACTION = 0.03  # of a clip's duration
_MAX_GAP_SECONDS = 5.0
_MAX_NEIGHBOR_SECONDS = 10.0  # frames at most this far apart get a gap of one frame
_FRAME_SECONDS = 1 / 30  # for the frames of a format 1 project, which have only a number
_FRAME_IOU = 0.3  # by which an object's boxes overlap in neighbouring frames
_MAX_FAMILY_TILES = 100  # of one source image; more are a mosaic, which can be cut
_MAX_PREFIX_GROUP_SIZE = 64
_ROBOFLOW_COPY = re.compile(r"(.+)\.rf\.[0-9a-zA-Z]{16,}")


@dataclass(frozen=True, eq=False)
class FrameSequence:
    """The frames of one video, in order of time."""

    indices: Ints
    seconds: Floats

    @property
    def gap_seconds(self) -> float:
        """The minimum time between a train frame and a held-out one."""
        spacing = float(np.median(np.diff(self.seconds)))
        one_frame = 1.2 * spacing if spacing <= _MAX_NEIGHBOR_SECONDS else 0
        return max(one_frame, min(_GAP_FRACTION * float(np.ptp(self.seconds)), _MAX_GAP_SECONDS))

    def find_nearby_frames(self, mask: Flags, max_seconds: float) -> Ints:
        """Return the indices of the frames within `max_seconds` of one in `mask`."""
        times = self.seconds[mask[self.indices]]
        first_indices = np.searchsorted(times, self.seconds - max_seconds)
        return self.indices[
            np.searchsorted(times, self.seconds + max_seconds, "right") > first_indices
        ]


@dataclass(frozen=True, eq=False)
class Relations:
    """The relations within a list of images, by index."""

    family: Ints  # an id shared by copies, or by the tiles of one image; it has one split
    similar_pairs: Ints  # [pair, 2] with equal thumbnails, whatever their labels
    tile_pairs: Ints  # [pair, 2] that overlap
    links: Ints  # [pair, 2] of neighbours in a chain, which may be cut if a gap is left
    hints: Ints  # [pair, 2] that may be related, and share a split where possible
    clips: list[FrameSequence]
    readable: Flags

    def get_group_ids(self, with_hints: bool) -> Ints:
        """Return a group id for each image, shared by all that are transitively related."""
        frames = (_pair_consecutive(clip.indices) for clip in self.clips)
        hints = [self.hints] * with_hints
        return label_components(
            len(self.family), [find_equal_pairs(self.family), self.links, *frames, *hints]
        )

    def list_groups(self, with_hints: bool) -> list[Ints]:
        """Return each group's indices, ordered so that directly related images are adjacent."""
        from scipy.sparse.csgraph import reverse_cuthill_mckee

        count = len(self.family)
        graph = _build_graph(count, [self.links, find_equal_pairs(self.family)])
        rank = np.argsort(reverse_cuthill_mckee(graph))  # file names may not follow a chain
        for clip in self.clips:
            rank[clip.indices] = np.sort(rank[clip.indices])
        family_rank = np.full(count, count)
        np.minimum.at(family_rank, self.family, rank)
        group = self.get_group_ids(with_hints)
        order = np.lexsort((family_rank[self.family], self.get_group_ids(with_hints=False), group))
        return np.split(order, np.flatnonzero(np.diff(group[order])) + 1)

    def expand_to_families(self, mask: Flags) -> Flags:
        """Return `mask`, extended to complete families."""
        return np.isin(self.family, self.family[mask])

    def expand_to_neighbors(self, mask: Flags, max_gap_seconds: float = np.inf) -> Flags:
        """Return `mask`, extended to the directly related images."""
        mask = self.expand_to_families(mask)
        expanded = mask.copy()
        expanded[self.links[mask[self.links].any(1)]] = True
        for clip in self.clips:
            expanded[clip.find_nearby_frames(mask, min(clip.gap_seconds, max_gap_seconds))] = True
        return self.expand_to_families(expanded)


def find_relations(
    images: Sequence[ProjectImage],
    labels: Sequence[RelativeLabels],
    appearances: Appearances,
    progress: Progress,
) -> Relations:
    """Return the relations between `images`, which must be in name order."""
    count, readable = len(images), appearances["readable"]
    clip_names = np.array([image.clip or "" for image in images])
    is_still = readable & (clip_names == "")
    has_objects = np.array([len(image_labels.class_ids) > 0 for image_labels in labels])

    indices = np.flatnonzero(readable)
    similar_pairs = indices[
        duplicates.find_near_duplicates(
            appearances["color"][indices], [labels[index] for index in indices.tolist()], progress
        )
    ]
    # Time alone relates the frames of a clip, and an empty scene relates them to no other clip:
    # under a fixed camera, either would link every frame to every other.
    first_clips, second_clips = clip_names[similar_pairs.T]
    spans_clips = (first_clips != second_clips) & has_objects[similar_pairs].all(1)
    similar_pairs = similar_pairs[is_still[similar_pairs].all(1) | spans_clips]
    has_same_labels = _compare_labels(labels, similar_pairs, COPY_IOU, progress)
    originals = duplicates.find_originals(
        count,
        similar_pairs[has_same_labels],
        lambda first, second: (
            bool(duplicates.are_near_duplicates(*appearances["color"][[first, second]]))
            and labels[first].is_equivalent(labels[second], COPY_IOU)
        ),
    )
    same_bytes = find_equal_pairs(appearances["hash"], mask=is_still)
    augmented = find_equal_pairs(_get_roboflow_source(image) for image in images)

    sizes = [
        (image.width, image.height) if is_candidate else None
        for image, is_candidate in zip(images, is_still, strict=True)
    ]
    tile_pairs = find_overlapping_tiles(appearances["gray"], sizes, progress)
    source_ids = label_components(count, [tile_pairs])
    max_tile_count = min(_MAX_FAMILY_TILES, count / 2)
    is_family = np.bincount(source_ids)[source_ids[tile_pairs[:, 0]]] <= max_tile_count

    frame_pairs = _find_frame_pairs(np.flatnonzero(is_still), appearances["color"])
    has_overlapping_labels = _compare_labels(labels, frame_pairs, _FRAME_IOU, progress)
    has_overlapping_labels &= has_objects[frame_pairs[:, 0]]
    return Relations(
        label_components(
            count, [find_equal_pairs(originals), same_bytes, augmented, tile_pairs[is_family]]
        ),
        similar_pairs,
        tile_pairs,
        np.concatenate(
            [similar_pairs[has_same_labels], tile_pairs, frame_pairs[has_overlapping_labels]]
        ),
        np.concatenate([similar_pairs, frame_pairs, find_equal_pairs(_iter_name_prefixes(images))]),
        find_clips(images),
        readable.copy(),
    )


def find_clips(images: Sequence[ProjectImage]) -> list[FrameSequence]:
    """Return the clips that have two or more frames among `images`."""
    frames: dict[str, list[tuple[float, int]]] = {}
    for index, image in enumerate(images):
        if image.clip:
            frames.setdefault(image.clip, []).append((_get_frame_seconds(image), index))
    tables = (np.array(sorted(rows)) for rows in frames.values() if len(rows) > 1)
    return [FrameSequence(table[:, 1].astype(int), table[:, 0].astype(float)) for table in tables]


def label_components(node_count: int, pairs: Iterable[Ints]) -> Ints:
    """Return the id of each node's connected component."""
    from scipy.sparse.csgraph import connected_components

    return np.asarray(connected_components(_build_graph(node_count, pairs), directed=False)[1])


def _build_graph(node_count: int, pairs: Iterable[Ints]) -> Any:
    from scipy.sparse import csr_array

    edges = np.concatenate(list(pairs))
    return csr_array((np.ones(len(edges), bool), tuple(edges.T)), (node_count, node_count))


def find_equal_pairs(keys: Iterable[Hashable], mask: Flags | None = None) -> Ints:
    """Pair each index in `mask` with the first that has its key, unless the key is None."""
    first_indices: dict[Hashable, int] = {}
    pairs = [
        (first_indices.setdefault(key, index), index)
        for index, key in enumerate(keys)
        if key is not None and (mask is None or mask[index])
    ]
    return np.array([pair for pair in pairs if pair[0] != pair[1]], np.int64).reshape(-1, 2)


def _pair_consecutive(indices: Ints) -> Ints:
    return np.stack([indices[:-1], indices[1:]], 1)


def _compare_labels(
    labels: Sequence[RelativeLabels], pairs: Ints, min_iou: float, progress: Progress
) -> Flags:
    tracked_pairs = progress.iterate("Comparing labels", pairs.tolist())
    return np.array([labels[a].is_equivalent(labels[b], min_iou) for a, b in tracked_pairs], bool)


def _find_frame_pairs(indices: Ints, colors: RgbImage) -> Ints:
    """Return the consecutive pairs of `indices` that resemble adjacent video frames."""
    chunks = np.array_split(_pair_consecutive(indices), 1 + len(indices) // 4096)
    masks = [duplicates.are_adjacent_frames(*colors[chunk.T]) for chunk in chunks]
    return np.concatenate(chunks)[np.concatenate(masks)]


def _get_frame_seconds(image: ProjectImage) -> float:
    if image.seconds is not None:
        return image.seconds
    number = image.path.stem.rpartition("_")[2]
    return int(number) * _FRAME_SECONDS if number.isdecimal() else 0


def _get_roboflow_source(image: ProjectImage) -> str | None:
    """Return the source name of a Roboflow copy, as in `name_jpg.rf.HASH.jpg`."""
    match = _ROBOFLOW_COPY.fullmatch(image.path.stem)
    return match[1] if match else None


def _iter_name_prefixes(images: Sequence[ProjectImage]) -> Iterator[Hashable]:
    """Yield the shortest rare prefix of each name with several numbers, as in `beach_2_0_384`."""
    prefixes_by_image = []
    for image in images:
        name = _get_roboflow_source(image) or image.path.stem
        numbers = re.finditer(r"\d+", name)
        prefixes_by_image.append([(image.path.parent, name[: match.start()]) for match in numbers])
    counts = Counter(prefix for prefixes in prefixes_by_image for prefix in prefixes)
    for image, prefixes in zip(images, prefixes_by_image, strict=True):
        rare = (prefix for prefix in prefixes if counts[prefix] <= _MAX_PREFIX_GROUP_SIZE)
        yield next(rare, None) if len(prefixes) > 1 and not image.clip else None
