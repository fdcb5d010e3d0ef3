"""Three-way merge of two projects' classes.

Each class of either project gets a final name, and those with the same name become one class. Its
key is the id of our class that remains, or else the negative of their id.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from app.services.sharing.merge_base import IdPair, MergeBase, merge_value
from app.services.sharing.snapshots import ProjectContents
from yolocore.class_names import match_names
from yolocore.language import tr


class ProjectClasses(NamedTuple):
    contents: ProjectContents
    targets: Mapping[int, int]  # from each class that is not deleted to the one that shows it


@dataclass
class ClassMerge:
    names: dict[int, str] = field(default_factory=dict)  # by key
    colors: dict[int, str] = field(default_factory=dict)  # by key
    deleted_keys: set[int] = field(default_factory=set)  # these remain only if a box uses them
    notes: list[str] = field(default_factory=list)
    # From a signed id, which is ours or the negative of theirs:
    keys: dict[int, int] = field(default_factory=dict)
    absorbed_ids: set[int] = field(default_factory=set)  # the other project merged these away
    base_keys: dict[IdPair, int] = field(default_factory=dict)
    base_review_keys: dict[IdPair, int] = field(default_factory=dict)
    retired_ids: dict[int, int] = field(default_factory=dict)  # their id: our merged or deleted row

    def get_keys(self, sign: int, for_reviews: bool = False) -> dict[int, int]:
        """Map our class ids to keys if `sign` is 1, and theirs if it is -1.

        A check of an absorbed class says nothing about the class that absorbed it.
        """
        return {
            signed_id * sign: key
            for signed_id, key in self.keys.items()
            if signed_id * sign > 0 and not (for_reviews and signed_id in self.absorbed_ids)
        }


def merge_classes(base: MergeBase, ours: ProjectClasses, theirs: ProjectClasses) -> ClassMerge:
    return _ClassMerger(base, ours, theirs).merge()


class _ClassMerger:
    """Identifies a class by its signed id: ours, or the negative of theirs."""

    def __init__(self, base: MergeBase, ours: ProjectClasses, theirs: ProjectClasses) -> None:
        self._base, self._result = base, ClassMerge()
        self._base_names = base.read_class_values(lambda contents: contents.names)
        self._base_colors = base.read_class_values(lambda contents: contents.colours)
        self._names = ours.contents.names | _negate_keys(theirs.contents.names)
        self._colors = ours.contents.colours | _negate_keys(theirs.contents.colours)
        self._targets = {**ours.targets, **{-key: -id_ for key, id_ in theirs.targets.items()}}
        self._paired_ids = {id_ for pair in self._base_names for id_ in _get_signed_ids(pair)}
        self._final_names, self._final_colors = dict(self._names), dict(self._colors)
        self._retained_ids: set[int] = set()  # of classes that both projects still have
        self._split_pairs: dict[IdPair, int] = {}
        self._deleted_ids: set[int] = set()

    def merge(self) -> ClassMerge:
        self._merge_retained_classes()
        self._apply_merges_and_deletions()
        self._match_new_classes()
        self._assign_keys()
        self._assign_base_keys()
        return self._result

    def _merge_retained_classes(self) -> None:
        """Merge the name and color of each base class that both projects still have."""
        pairs = [pair for pair in self._base_names if self._is_retained(pair)]
        names = self._merge_names(pairs)
        # A class is in two pairs if one project joined classes by name and the other has not. It
        # stays with the one that has its name, so that joining never spreads to another name.
        pair_counts = Counter(id_ for pair in pairs for id_ in _get_signed_ids(pair))

        def count_mismatches(pair: IdPair) -> int:
            ids = _get_signed_ids(pair)
            return sum(pair_counts[id_] > 1 and self._names[id_] != names[pair] for id_ in ids)

        for pair in sorted(pairs, key=count_mismatches):
            our_id, their_id = ids = _get_signed_ids(pair)
            name, assigned_ids = names[pair], self._retained_ids.intersection(ids)
            if taken_ids := [id_ for id_ in assigned_ids if self._final_names[id_] != name]:
                self._split_pairs[pair] = max(taken_ids)
                continue
            our_color, their_color = self._colors[our_id], self._colors[their_id]
            color = merge_value(self._base_colors.get(pair), our_color, their_color, our_color)
            for signed_id in set(ids) - assigned_ids:
                self._final_names[signed_id] = name
                self._final_colors[signed_id] = color or our_color
            self._retained_ids.update(ids)
            if (their_name := self._names[their_id]) not in (name, self._base_names[pair]):
                self._result.notes.append(
                    tr(
                        "They call “{ours}” “{theirs}”. It keeps your name.",
                        ours=name,
                        theirs=their_name,
                    )
                )

    def _merge_names(self, pairs: Sequence[IdPair]) -> dict[IdPair, str]:
        names = {}
        for pair in pairs:
            our_name, their_name = (self._names[id_] for id_ in _get_signed_ids(pair))
            names[pair] = merge_value(self._base_names[pair], our_name, their_name, our_name)
        # A change of case may come from a caseless match and not from the user. It must not join
        # two classes that one project tells apart, such as "k" and "K".
        claims = {(id_, names[pair]) for pair in pairs for id_ in _get_signed_ids(pair)}
        unchanged_names = {
            (signed_id > 0, name)
            for signed_id, name in self._names.items()
            if signed_id not in self._paired_ids or (signed_id, name) in claims
        }
        for pair, name in names.items():
            for signed_id in _get_signed_ids(pair):
                old_name = self._names[signed_id]
                is_recased = old_name != name and old_name.casefold() == name.casefold()
                if is_recased and (signed_id > 0, name) in unchanged_names:
                    names[pair] = old_name
        return names

    def _apply_merges_and_deletions(self) -> None:
        """Handle each class that only one project still has, by what the other did with it."""
        successors: dict[int, int] = {}
        for pair in self._base_names:
            ids = _get_signed_ids(pair)
            for signed_id, other_id in (ids, ids[::-1]):
                is_pending = signed_id in self._names and signed_id not in self._retained_ids
                if not is_pending or other_id in self._names:
                    continue
                if other_id in self._targets:
                    successors[signed_id] = self._targets[other_id]
                else:
                    self._deleted_ids.add(signed_id)
                if signed_id < 0:
                    self._result.retired_ids[-signed_id] = other_id
        self._deleted_ids -= successors.keys()
        roots = {}
        for signed_id in successors:
            path = [signed_id]
            while path[-1] in successors and successors[path[-1]] not in path:
                path.append(successors[path[-1]])
            # Two projects that merged classes into each other form a cycle. Ours then remains.
            cycle = path[path.index(successors[path[-1]]) :] if path[-1] in successors else []
            roots[signed_id] = max(cycle or path[-1:])
        for signed_id, root_id in roots.items():
            if root_id != signed_id:
                self._final_names[signed_id] = self._final_names[root_id]
                self._result.absorbed_ids.add(signed_id)

    def _match_new_classes(self) -> None:
        """Match new classes whose names differ only in case, unless either has an exact match."""
        name_counts = Counter(self._final_names.values())
        new_ids = [
            signed_id
            for signed_id, name in self._names.items()
            if signed_id not in self._paired_ids and name_counts[name] == 1
        ]
        our_names = [self._names[signed_id] for signed_id in new_ids if signed_id > 0]
        their_ids = [signed_id for signed_id in new_ids if signed_id < 0]
        matches = match_names([self._names[signed_id] for signed_id in their_ids], our_names)
        for their_index, our_index in matches.items():
            self._final_names[their_ids[their_index]] = our_names[our_index]

    def _assign_keys(self) -> None:
        result, groups = self._result, defaultdict(list)
        for signed_id, name in self._final_names.items():
            groups[name].append(signed_id)
        for name, ids in groups.items():
            ids.sort(
                key=lambda id_: (
                    id_ in result.absorbed_ids,
                    id_ in self._deleted_ids,
                    id_ not in self._retained_ids,
                )
            )
            key = next((signed_id for signed_id in ids if signed_id > 0), ids[0])
            result.keys |= dict.fromkeys(ids, key)
            result.names[key], result.colors[key] = name, self._final_colors[ids[0]]
            if self._deleted_ids.issuperset(ids):
                result.deleted_keys.add(key)
            joined_ids = set(ids) - result.absorbed_ids - self._deleted_ids
            if max(Counter(id_ > 0 for id_ in joined_ids).values(), default=0) > 1:
                result.notes.append(
                    tr("Two classes are now called “{name}”, so they become one.", name=name)
                )

    def _assign_base_keys(self) -> None:
        """Map the classes of all shared snapshots to keys.

        A class that the projects merged into different ones has no key, so its images conflict.
        """
        result = self._result
        for pair in set(self._base.class_pairs):
            ids = _get_signed_ids(pair)
            keys = {result.keys[self._targets[id_]] for id_ in ids if id_ in self._targets}
            if pair in self._split_pairs:
                keys = {result.keys[self._split_pairs[pair]]}
            if len(keys) == 1:
                result.base_keys[pair] = keys.pop()
                if all(self._targets.get(id_, id_) == id_ for id_ in ids):
                    result.base_review_keys[pair] = result.base_keys[pair]

    def _is_retained(self, pair: IdPair) -> bool:
        return all(signed_id in self._names for signed_id in _get_signed_ids(pair))


def _get_signed_ids(pair: IdPair) -> tuple[int, int]:
    return pair.ours, -pair.theirs


def _negate_keys(values: Mapping[int, str]) -> dict[int, str]:
    return {-key: value for key, value in values.items()}
