"""Selection of the class list that applies to each directory's label files."""

import functools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from enum import IntEnum
from itertools import chain, filterfalse
from pathlib import Path

from app.domain.datasets import Dataset, Interpretation, LabelEntry, NamedBox, Problem, Question
from app.formats.common.class_lists import (
    ClassList,
    describe_missing_name,
    describe_reordering,
    get_class_name,
    has_different_names,
    is_reordered,
    is_stock,
    read_class_list,
)
from app.formats.common.label_file import LabelFile
from app.formats.common.layouts import SAMPLE_COUNT, sample_evenly
from app.formats.common.source import ImportSource
from app.formats.common.text import LabelFileError
from yolocore.errors import InputError
from yolocore.language import tr

NEAREST, NUMBERS = "nearest", "numbers"  # values of the `names` option other than a path


class _Relation(IntEnum):
    UNRELATED = 0
    ANCESTOR = 1
    SAME_DIRECTORY = 2
    DECLARED = 3  # a data.yaml declares the directory
    SELECTED = 4  # the user selected the list file


class ClassNameResolver:
    """The class lists of a dataset, and the selection among them."""

    def __init__(self, source: ImportSource) -> None:
        self._source = source
        self.lists: list[ClassList] = []
        self.errors: list[LabelFileError] = []
        self._get_rank = functools.cache(self._compute_rank)

    def find_nearest_list(self, directory: Path) -> ClassList | None:
        """Return the class list most closely related to `directory`, if any."""
        return next(iter(self._find_related(directory)), None)

    def resolve_indices(self, entries: Sequence[LabelEntry], dataset: Dataset) -> None:
        """Replace the class indices in `entries` with names, and add the classes to `dataset`."""
        entries_by_directory = defaultdict(list)
        for entry in entries:
            entries_by_directory[self._source.label_candidates[entry.label_file].path].append(entry)
        used_numbers = {
            directory: sorted(map(int, {box.name for entry in group for box in entry.boxes}))
            for directory, group in entries_by_directory.items()
        }
        selected = self._select_lists(used_numbers, dataset, entries_by_directory)
        for directory, group in entries_by_directory.items():
            names = {
                str(n): get_class_name(selected[directory], n) for n in used_numbers[directory]
            }
            for entry in group:
                entry.boxes = [
                    NamedBox(names[n], xyxy, crowd, difficult)
                    for n, xyxy, crowd, difficult in entry.boxes
                ]

    def _select_lists(
        self,
        used_numbers: dict[Path, list[int]],
        dataset: Dataset,
        samples: dict[Path, list[LabelEntry]],
    ) -> dict[Path, ClassList | None]:
        """Return the class list of each directory, and report ambiguities in `dataset`."""
        requested = self._source.options.names
        selected: dict[Path, ClassList | None] = {}
        conflicts: list[tuple[Path, str]] = []
        for directory, numbers in used_numbers.items():
            selected[directory], conflict = self._find_best_list(
                directory, numbers, samples[directory]
            )
            conflicts += [(directory, conflict)] if conflict else []
        if requested not in (None, NEAREST):
            selected = dict.fromkeys(
                used_numbers,
                None if requested == NUMBERS else self._load_requested_list(str(requested)),
            )
        if conflicts:
            directory, text = conflicts[0]
            interpretations = self._build_interpretations(
                directory, used_numbers[directory], samples[directory]
            )
            default = NEAREST if interpretations[0].value == NEAREST else NUMBERS
            dataset.questions.append(
                Question("names", text, interpretations, requested or default, bool(requested))
            )
            if not requested and default == NUMBERS:
                selected = dict.fromkeys(used_numbers)
        unnamed: list[int] = []
        for directory, numbers in used_numbers.items():
            if (class_list := selected[directory]) is None:
                unnamed += numbers
            elif message := describe_missing_name(class_list, numbers, samples[directory]):
                raise InputError(message)
        selected_lists = list({item.file: item for item in selected.values() if item}.values())
        dataset.classes += [name for item in selected_lists for name in item.names if name]
        if unnamed:
            dataset.classes += [get_class_name(None, number) for number in range(max(unnamed) + 1)]
            dataset.is_inferred = not selected_lists
            dataset.notes.append(
                tr("No list names the classes, so they are called class 0, class 1 and so on.")
            )
        if not conflicts and not requested:
            dataset.problems += self._report_conflicts(selected_lists, used_numbers)
        return selected

    def _compute_rank(self, class_list: ClassList, directory: Path) -> tuple[_Relation, int]:
        """Return the relation of `class_list` to `directory`, then its proximity."""
        list_parts = class_list.file.parent.parts
        depth = len(list_parts) if directory.parts[: len(list_parts)] == list_parts else 0
        if class_list.file == self._source.selected_file:
            return _Relation.SELECTED, 0
        declared = class_list.directories
        if declared and any(path in declared for path in (directory, *directory.parents)):
            return _Relation.DECLARED, 2 * depth + (class_list.file.stem == "data")
        if not depth:
            return _Relation.UNRELATED, 0
        is_yaml = class_list.file.suffix.lower() in (".yaml", ".yml")
        relation = _Relation.SAME_DIRECTORY if depth == len(directory.parts) else _Relation.ANCESTOR
        return relation, 2 * depth + is_yaml

    def _find_related(self, directory: Path) -> list[ClassList]:
        """Return the class lists related to `directory`, closest first."""
        get_rank = functools.partial(self._get_rank, directory=directory)
        return sorted(
            (item for item in self.lists if get_rank(item)[0]), key=get_rank, reverse=True
        )

    def _find_candidates(self, directory: Path, numbers: Sequence[int]) -> list[ClassList]:
        """Return the class lists that may apply to `directory`, most likely first."""
        related = self._find_related(directory)
        # labelImg overwrites its classes.txt, so a complete list outranks a truncated one.
        complete = _filter_complete(related, numbers)
        if complete and self._get_rank(complete[0], directory)[0] >= _Relation.SAME_DIRECTORY:
            return [complete[0], *filterfalse(is_stock, complete[1:])]
        if related:
            return list(filterfalse(is_stock, complete)) or complete or related
        undeclared = (class_list for class_list in self.lists if not class_list.directories)
        return _filter_complete(filterfalse(is_stock, undeclared), numbers)

    def _find_best_list(
        self, directory: Path, numbers: Sequence[int], entries: Sequence[LabelEntry]
    ) -> tuple[ClassList | None, str]:
        """Return the best class list for `directory`, and a conflict message or ""."""
        candidates = self._find_candidates(directory, numbers)
        if not candidates:
            return None, str(self.errors[0]) if self.errors and numbers else ""
        best, rank = candidates[0], self._get_rank(candidates[0], directory)
        if not all(map(best.get_name, numbers)):
            return best, describe_missing_name(best, numbers, entries)
        for other in candidates[1:] if rank[0] < _Relation.SELECTED else ():
            if is_reordered(best, other, numbers):
                return best, describe_reordering(best, other)
            if rank == self._get_rank(other, directory) and has_different_names(
                best, other, numbers
            ):
                return best, tr(
                    "{best} and {other} list different classes.", best=best.file, other=other.file
                )
        return best, ""

    def _build_interpretations(
        self, directory: Path, numbers: Sequence[int], entries: Sequence[LabelEntry]
    ) -> list[Interpretation]:
        samples = sample_evenly([entry for entry in entries if entry.boxes], SAMPLE_COUNT)
        complete = _filter_complete(self._find_candidates(directory, numbers), numbers)
        choices: list[tuple[str, str, ClassList | None]] = [
            *((NEAREST, tr("Each folder's nearest list"), item) for item in complete[:1]),
            *((str(item.file), self._format_path(item.file), item) for item in complete[:3]),
            (NUMBERS, tr("Numbers only"), None),
        ]
        return [
            Interpretation(value, title, [_apply_names(entry, class_list) for entry in samples])
            for value, title, class_list in choices
        ]

    def _report_conflicts(
        self, selected_lists: Sequence[ClassList], used_numbers: dict[Path, list[int]]
    ) -> Iterable[Problem]:
        """Yield a problem for each class list that contradicts one of `selected_lists`."""
        numbers = sorted(set(chain.from_iterable(used_numbers.values())))
        distinct = {tuple(class_list.names): class_list for class_list in selected_lists}
        previous: list[ClassList] = []
        unused = [item for item in self.lists if tuple(item.names) not in distinct]
        for other in (*distinct.values(), *unused):
            conflicting = [best for best in previous if has_different_names(best, other, numbers)]
            if reordered := [best for best in conflicting if set(best.names) == set(other.names)]:
                outcome = tr("Each folder followed its nearest list. Check the classes.")
                yield Problem(other.file, f"{describe_reordering(reordered[0], other)} {outcome}")
            elif (
                conflicting
                and other in unused
                and any(self._get_rank(other, directory)[0] for directory in used_numbers)
            ):
                text = tr(
                    "Not used: its names differ from those in {best}.", best=conflicting[0].file
                )
                yield Problem(other.file, text)
            previous += [other] * (other not in unused)

    def _load_requested_list(self, requested: str) -> ClassList:
        paths = (Path(requested).absolute(), self._source.root / requested)
        if known := [class_list for class_list in self.lists if class_list.file in paths]:
            return known[0]
        return read_class_list(LabelFile(next(filter(Path.is_file, paths), paths[0])))

    def _format_path(self, file: Path) -> str:
        root = self._source.root
        return (file.relative_to(root) if file.is_relative_to(root) else file).as_posix()


def _filter_complete(class_lists: Iterable[ClassList], numbers: Sequence[int]) -> list[ClassList]:
    return [class_list for class_list in class_lists if all(map(class_list.get_name, numbers))]


def _apply_names(entry: LabelEntry, class_list: ClassList | None) -> LabelEntry:
    boxes = [box._replace(name=get_class_name(class_list, int(box.name))) for box in entry.boxes]
    return replace(entry, boxes=boxes)
