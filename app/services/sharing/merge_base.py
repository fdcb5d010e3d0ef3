"""The merge base of two projects: the newest snapshot that both have."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from app.services.sharing.snapshots import (
    UNKNOWN_LABELS,
    UNKNOWN_NAME,
    IdMap,
    LabelSnapshot,
    LabelState,
    ProjectContents,
)


class IdPair(NamedTuple):
    """The ids of one item in two projects. Equal ids mean nothing, as each allocates its own."""

    ours: int
    theirs: int


class SharedSnapshot:
    """A snapshot that both projects have, and the id pairs of its items that both received."""

    def __init__(self, ours: LabelSnapshot, theirs: LabelSnapshot) -> None:
        self._ours, self._theirs = ours, theirs
        self.name, self.ancestors, self.lineage = ours.name, ours.ancestors, ours.lineage
        self.class_pairs = _pair_ids(ours.ids.classes, theirs.ids.classes)
        self.image_pairs = _pair_ids(ours.ids.images, theirs.ids.images)

    @functools.cached_property
    def contents(self) -> ProjectContents:
        """Our copy's contents. What a pack redacted from it is taken from their copy."""
        ours = self._ours.decode_contents()
        if UNKNOWN_NAME not in ours.names.values() and UNKNOWN_LABELS not in ours.labels.values():
            return ours
        theirs = self._theirs.decode_contents()
        names = {key: name or theirs.names[key] for key, name in ours.names.items()}
        labels = {
            key: theirs.labels[key] if labels == UNKNOWN_LABELS else labels
            for key, labels in ours.labels.items()
        }
        return replace(ours, names=names, labels=labels)


class MergeBase:
    """Reads the base's values from the snapshots that two histories share.

    After a criss-cross merge, several snapshots are the newest. The base is then their merge, as in
    git's recursive strategy.
    """

    def __init__(
        self, ours: Mapping[str, LabelSnapshot], theirs: Mapping[str, LabelSnapshot]
    ) -> None:
        shared = [SharedSnapshot(ours[name], theirs[name]) for name in ours if name in theirs]
        self._snapshots = sorted(shared, key=lambda snapshot: len(snapshot.ancestors))
        # Both lists end with the newest pairs.
        self.class_pairs = [pair for s in self._snapshots for pair in s.class_pairs.values()]
        self.image_pairs = [pair for s in self._snapshots for pair in s.image_pairs.values()]

    def read_class_values(
        self, get_values: Callable[[ProjectContents], Mapping[int, str]]
    ) -> dict[IdPair, str]:
        """Return the base's class names or colors, whichever `get_values` selects."""

        def read_values(snapshot: SharedSnapshot) -> dict[IdPair, str]:
            values = get_values(snapshot.contents)
            return {pair: values[key] for key, pair in snapshot.class_pairs.items()}

        return _merge_newest(self._snapshots, read_values, None, UNKNOWN_NAME)

    def read_images(
        self,
        class_keys: Mapping[IdPair, int],
        review_keys: Mapping[IdPair, int],
        image_keys: Mapping[IdPair, int],
    ) -> ProjectContents:
        """Return the base's labels, splits and reviews, with each id pair mapped to its key."""

        @functools.cache
        def read_contents(snapshot: SharedSnapshot) -> ProjectContents:
            classes, reviews, images = (
                {snapshot_id: keys[pair] for snapshot_id, pair in pairs.items() if pair in keys}
                for pairs, keys in (
                    (snapshot.class_pairs, class_keys),
                    (snapshot.class_pairs, review_keys),
                    (snapshot.image_pairs, image_keys),
                )
            )
            return snapshot.contents.remap_ids(IdMap(classes, images), reviews)

        shared = self._snapshots
        return ProjectContents(
            labels=_merge_newest(
                shared, lambda s: read_contents(s).labels, LabelState(), UNKNOWN_LABELS
            ),
            splits=_merge_newest(shared, lambda s: read_contents(s).splits, None, None),
            reviews=_merge_newest(shared, lambda s: read_contents(s).reviews, None, frozenset()),
        )


def merge_value[Value](base: Value, ours: Value, theirs: Value, conflict_value: Value) -> Value:
    """Merge `ours` and `theirs` against `base`. Return `conflict_value` if they conflict."""
    if theirs in (base, ours):
        return ours
    return theirs if ours == base else conflict_value


def _merge_newest[Key, Value](
    shared: Sequence[SharedSnapshot],
    read_values: Callable[[SharedSnapshot], dict[Key, Value]],
    initial_value: Value | None,
    unknown_value: Value,
) -> dict[Key, Value]:
    """Return the merge of the values of the `shared` snapshots that have no descendant.

    `initial_value` is the base of a key that two of them added independently.
    """
    ancestor_names = set[str]().union(*(snapshot.ancestors for snapshot in shared))
    merged, covered = dict[Key, Value](), set[str]()
    for newest in (snapshot for snapshot in shared if snapshot.name not in ancestor_names):
        values = read_values(newest)
        if covered:
            common = [snapshot for snapshot in shared if snapshot.name in covered & newest.lineage]
            base = _merge_newest(common, read_values, initial_value, unknown_value)
            other_values, values = values, {}
            for key in merged | other_values:
                versions = merged.get(key), other_values.get(key)
                base_value = base.get(key, None if None in versions else initial_value)
                # Two unknown values compare equal, though they may stand for different ones.
                is_unknown = base_value == unknown_value and unknown_value in versions
                if is_unknown and unknown_value is not None:
                    values[key] = unknown_value
                elif (value := merge_value(base_value, *versions, unknown_value)) is not None:
                    values[key] = value
        merged, covered = values, covered | newest.lineage
    return merged


def _pair_ids(ours: Mapping[int, int], theirs: Mapping[int, int]) -> dict[int, IdPair]:
    return {key: IdPair(ours[key], theirs[key]) for key in ours if key in theirs}
