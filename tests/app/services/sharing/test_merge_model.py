"""Random edits, absent files and packs in any order, against a causal model of two projects.

A project is observed as a set of facts. Each edit is an event that records the facts it changed,
and a pack carries the events that its project knew. A merge may change a fact only for an event
that is new to the receiver. BOXWRIGHT_MERGES=500 runs the long form, with that many seeds.
"""

import itertools
import os
import random
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from PIL import Image

from app.domain.datasets import ImageRecord
from app.domain.labels import Box, ImageReview, Split
from app.services.clips.track_edits import start_tracks
from app.services.corrections.correction_edits import apply_review
from app.services.datasets.image_files import (
    accept_replacement,
    compute_fingerprint,
    read_image_metadata,
)
from app.services.labelling import class_edits, edits
from app.services.project.projects import Project, open_project
from app.services.sharing.merge_edit import ConflictResolution, prepare_merge
from app.services.sharing.merge_journal import finish_merge
from app.services.sharing.merge_plan import plan_merge
from app.services.sharing.packs import open_project_copy, pack_project, unpack_project
from app.storage.bulk_insert import insert_records
from app.storage.label_queries import read_reviews

CLASS_NAMES = ("disc", "square", "k", "K", "fox", "Fox", "owl")
ROUND_COUNT = 12


@dataclass(frozen=True)
class Observation:
    facts: dict  # by (fingerprint, kind, ...)
    colors: dict  # by class name
    reviews: dict  # by fingerprint


@dataclass(frozen=True, eq=False)
class Event:
    fact_keys: frozenset
    renames: frozenset = frozenset()  # of (old name, new name), for a merge of classes too
    class_names: frozenset = frozenset()  # that appeared or disappeared


@dataclass
class Replica:
    project: Project
    drive: Path
    events: frozenset = frozenset()
    undo_stack: list = field(default_factory=list)
    unplugged: dict = field(default_factory=dict)  # file contents by path


@dataclass(frozen=True)
class Transfer:
    source: Path
    receiver: Replica
    observation: Observation
    events: frozenset


def observe_project(project):
    store, facts, reviews = project.store, {}, {}
    names = {label_class.id: label_class.name for label_class in store.get_classes()}
    assert len(set(names.values())) == len(names)
    stored_reviews = read_reviews(store.database, store.get_image_ids())
    for image, boxes in store.iter_labels(store.get_image_ids()):
        key, review = image.fingerprint, stored_reviews.get(image.id, ImageReview())
        assert (key, "state") not in facts
        facts[key, "state"], facts[key, "split"] = (image.state, image.pinned), image.split
        reviews[key] = {names[class_id] for class_id in review.checked & names.keys()}
        for box in boxes:
            assert (key, "box", box.xyxy) not in facts
            facts[key, "box", box.xyxy] = box.difficult
            facts[key, "class", box.xyxy] = names[box.class_id]
    colors = {label_class.name: label_class.color for label_class in store.get_classes()}
    return Observation(facts, colors, reviews)


def read_tracked_boxes(project):
    labelled = project.store.iter_labels(project.store.get_image_ids())
    return {(image.fingerprint, b.xyxy) for image, boxes in labelled for b in boxes if b.track}


def find_changed_keys(first, second):
    return {key for key, _ in first.facts.items() ^ second.facts.items()}


def collect_field(events, name):
    return set().union(*(getattr(event, name) for event in events))


def find_reachable_names(names, renames):
    """Return the caseless names that a chain of `renames` gives to any of `names`."""
    reachable = {name.casefold() for name in names if name}
    for _ in renames:
        reachable |= {new.casefold() for old, new in renames if old.casefold() in reachable}
    return reachable


class MergeModel:
    def __init__(self, seed, directory, stack):
        self.random, self.directory = random.Random(seed), directory
        self.serial_numbers = itertools.count(1)
        self.class_edit_weight = 30 if seed % 2 else 6  # odd seeds make most class edits collide
        self.transfers, self.replaced_fingerprints = [], set()
        project = stack.enter_context(open_project(directory / "a", create=True))
        self.replicas = [first := Replica(project, directory / "drive a")]
        for name in CLASS_NAMES[:3]:
            project.store.apply_edit(class_edits.add_class(project.store, name))
        for action in ["add_image"] * 5 + ["draw_box"] * 6 + ["edit_class", "unplug_file"]:
            getattr(self, action)(first)
        pack_project(project, directory / "first.boxwright")
        unpack_project(directory / "first.boxwright", directory / "b")
        clone = stack.enter_context(open_project(directory / "b"))
        self.replicas.append(Replica(clone, directory / "drive b", first.events))
        assert observe_project(clone) == observe_project(project)

    def run_round(self):
        actions = {
            self.draw_box: 5,
            self.edit_box: 3,
            self.edit_image: 4,
            self.edit_class: self.class_edit_weight,
            self.add_image: 1,
            self.replace_file: 0.3,
            self.unplug_file: 1,
            self.restore_files: 0.5,
            self.undo_edit: 2,
        }
        for action in self.random.choices(list(actions), list(actions.values()), k=4):
            action(self.random.choice(self.replicas))
        sender = self.random.choice(self.replicas)
        match self.random.choice(["pack", "pack", "delayed", "swap", "directory", "undone"]):
            case "pack":
                self.merge_transfer(self.send_project(sender))
            case "delayed":  # any pack so far, so also an old one, or one for the second time
                self.send_project(sender)
                self.merge_transfer(self.random.choice(self.transfers))
            case "swap":
                for transfer in [self.send_project(replica) for replica in self.replicas]:
                    self.merge_transfer(transfer)
            case "directory":
                self.merge_transfer(self.send_project(sender, as_pack=False))
            case "undone":
                self.merge_transfer(self.send_project(sender), undo=True)

    def check_convergence(self):
        first, second = self.replicas
        for replica in self.replicas:
            self.restore_files(replica)
        for sender in (first, second):
            self.merge_transfer(self.send_project(sender))
        converged = observe_project(first.project)
        assert observe_project(second.project) == converged
        plan = self.merge_transfer(self.send_project(first))
        assert plan.incoming == []
        assert observe_project(second.project) == converged
        assert read_tracked_boxes(first.project) == read_tracked_boxes(second.project)
        first_files, second_files = (
            {
                image.fingerprint
                for image in store.iter_images(store.get_image_ids())
                if image.path.is_file()
            }
            for store in (first.project.store, second.project.store)
        )
        assert first_files - self.replaced_fingerprints == second_files - self.replaced_fingerprints

    # Edits

    def record_event(self, replica, action, renames=()):
        before = observe_project(replica.project)
        result = action()
        after = observe_project(replica.project)
        event = Event(
            frozenset(find_changed_keys(before, after)),
            frozenset(renames),
            frozenset(before.colors.keys() ^ after.colors.keys()),
        )
        replica.events |= {event}
        return result

    def apply_edit(self, replica, edit, renames=()):
        print(replica.project.name, edit, renames)
        applied = self.record_event(
            replica, lambda: replica.project.store.apply_edit(edit), renames
        )
        replica.undo_stack.append((applied.inverse, [(new, old) for old, new in renames]))

    def undo_edit(self, replica):
        if replica.undo_stack:
            self.apply_edit(replica, *replica.undo_stack.pop())
            replica.undo_stack.pop()

    def select_image(self, replica):
        ids = replica.project.store.get_image_ids()
        return replica.project.store.get_image(self.random.choice(ids)) if ids else None

    def create_corners(self):
        """Return the corners of a box that overlaps no other."""
        row, column = divmod(next(self.serial_numbers), 32)
        return column * 2, row * 2, column * 2 + 1, row * 2 + 1

    def add_image(self, replica):
        """Add one of a few files, so that both projects may add it, or one may add it again."""
        index = self.random.randrange(9)
        facts, path = observe_project(replica.project).facts, replica.drive / f"{index}.png"
        if not path.exists() and path not in replica.unplugged:
            replica.drive.mkdir(exist_ok=True)
            Image.new("L", (64, 64), index).save(path)
        if path.exists() and (compute_fingerprint(path), "state") not in facts:
            print(replica.project.name, "adds", path.name)
            record = ImageRecord(read_image_metadata(path, "clip", index))
            self.record_event(replica, lambda: insert_records(replica.project.store, [record]))
            replica.undo_stack.clear()

    def replace_file(self, replica):
        if (image := self.select_image(replica)) and image.path.exists():
            Image.new("RGB", (64, 64), next(self.serial_numbers)).save(image.path)
            self.replaced_fingerprints.add(image.fingerprint)
            self.apply_edit(replica, accept_replacement(image))
            replica.undo_stack.clear()

    def unplug_file(self, replica):
        if (image := self.select_image(replica)) and image.path.exists():
            replica.unplugged[image.path] = image.path.read_bytes()
            image.path.unlink()

    def restore_files(self, replica):
        for path, content in replica.unplugged.items():
            if not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
        replica.unplugged.clear()

    def draw_box(self, replica):
        if (image := self.select_image(replica)) and (
            classes := replica.project.store.get_classes()
        ):
            box = Box(image.id, self.random.choice(classes).id, self.create_corners())
            self.apply_edit(replica, edits.add_boxes(image, [box]))

    def edit_box(self, replica):
        store = replica.project.store
        if (image := self.select_image(replica)) and (boxes := store.get_image_boxes(image.id)):
            box = self.random.choice(boxes)
            candidates = [
                edits.remove_labels(image, [box]),
                edits.reshape_boxes(image, {box.id: self.create_corners()}, "move"),
                edits.reclass_boxes([box.id], self.random.choice(store.get_classes()).id),
                edits.flag_boxes([box.id], "difficult", not box.difficult, image.id),
                start_tracks(store, [box]),
            ]
            self.apply_edit(replica, self.random.choice(candidates))

    def edit_image(self, replica):
        store = replica.project.store
        if image := self.select_image(replica):
            boxes = store.get_image_boxes(image.id)
            checked = frozenset(label_class.id for label_class in store.get_classes()[::2])
            candidates = [
                edits.remove_images([image.id]),
                edits.mark_labelled([image.id]),
                edits.mark_empty(image, boxes, []),
                edits.toggle_unfinished(image, bool(boxes)),
                edits.exclude_images([image.id], image.state != "excluded"),
                edits.move_to_split([image.id], self.random.choice([*Split, None])),
                apply_review(store, image, ImageReview(checked, checked)),
            ]
            self.apply_edit(replica, self.random.choice(candidates))

    def edit_class(self, replica):
        store = replica.project.store
        classes = self.random.sample(store.get_classes(), len(store.get_classes()))
        name = self.random.choice(CLASS_NAMES)
        kinds = ["add", "add", "add", "rename", "rename", "merge", "merge", "delete", "other"]
        kind, renames = self.random.choice(kinds) if len(classes) > 1 else "add", []
        if kind in ("add", "rename") and name in [label_class.name for label_class in classes]:
            return
        if kind == "add":
            edit = class_edits.add_class(store, name)
        elif kind == "rename":
            edit = class_edits.rename_class(store, classes[0].id, name)
            renames = [(classes[0].name, name)]
        elif kind == "merge":
            edit = class_edits.merge_classes(store, classes[0].id, classes[1].id)
            renames = [(classes[0].name, classes[1].name)]
        elif kind == "delete":
            edit = class_edits.delete_class(store, classes[0].id)
        else:
            edit = edits.merge_edits(
                class_edits.recolor_class(classes[0].id, f"#{next(self.serial_numbers):06x}"),
                class_edits.reorder_classes([label_class.id for label_class in classes]),
            )
        self.apply_edit(replica, edit, renames)

    # Merges

    def send_project(self, sender, as_pack=True):
        (receiver,) = (replica for replica in self.replicas if replica is not sender)
        source = self.directory / f"{len(self.transfers)}.boxwright"
        source = source if as_pack else sender.project.directory
        transfer = Transfer(source, receiver, observe_project(sender.project), sender.events)
        if as_pack:
            print(sender.project.name, "packs", source.name)
            pack_project(sender.project, source)
            self.transfers.append(transfer)
        return transfer

    def merge_transfer(self, transfer, undo=False):
        replica, project = transfer.receiver, transfer.receiver.project
        before = observe_project(project)
        with open_project_copy(transfer.source, project) as other:
            plan = plan_merge(project, other)
            choices = {c.id: self.random.choice(list(ConflictResolution)) for c in plan.conflicts}
            print(project.name, "merges", transfer.source.name, plan.describe_changes(), choices)
            applied = project.store.apply_edit(prepare_merge(project, plan, choices))
            finish_merge(project.store)
        resolutions = {change.image.fingerprint: choices[change.id] for change in plan.conflicts}
        event = self.check_merge(transfer, before, observe_project(project), resolutions)
        if undo:
            print(project.name, "undoes the merge")
            project.store.apply_edit(applied.inverse)
            assert observe_project(project) == before
        else:
            replica.events |= transfer.events | ({event} if event else set())
            replica.undo_stack.clear()
        return plan

    def check_merge(self, transfer, ours, merged, resolutions):
        """Check the `merged` state, and return an event for the choices that the merge made."""
        theirs = transfer.observation
        our_events = transfer.receiver.events - transfer.events
        their_events = transfer.events - transfer.receiver.events
        if not (our_events and their_events):
            assert merged == (theirs if their_events else ours)
            assert resolutions == {}
            return None
        our_keys, their_keys = (collect_field(e, "fact_keys") for e in (our_events, their_events))
        renames = collect_field(our_events | their_events, "renames")
        both_renamed = all(collect_field(e, "renames") for e in (our_events, their_events))
        check_class_names(ours, theirs, merged, our_events, their_events)
        check_class_names(theirs, ours, merged, their_events, our_events)
        for fingerprint in resolutions.keys() - self.replaced_fingerprints:
            for keys in (our_keys, their_keys):
                assert any(key[0] == fingerprint and key[1] != "split" for key in keys)

        chosen_keys = set()
        for key in sorted(ours.facts | theirs.facts | merged.facts):
            our_value, their_value, value = (o.facts.get(key) for o in (ours, theirs, merged))
            fingerprint, kind = key[:2]
            resolution = resolutions.get(fingerprint) if kind != "split" else None
            if resolution in (ConflictResolution.OURS, ConflictResolution.THEIRS):
                expected = [our_value if resolution is ConflictResolution.OURS else their_value]
            elif resolution or fingerprint in self.replaced_fingerprints:
                expected = [our_value, their_value]
                expected += [None] * (key in our_keys | their_keys)
            else:
                expected = [our_value] * (key in our_keys) + [their_value] * (key in their_keys)
                expected = expected or [our_value]
            if kind in ("split", "class") and any(
                key not in o.facts for o in (ours, theirs, merged)
            ):  # the fact of the image or the box decides whether it exists
                expected = [our_value, their_value, None]
            if kind == "class" and value not in expected:
                names = [our_value, their_value] if both_renamed else expected
                assert value.casefold() in find_reachable_names(names, renames), key
            else:
                assert value in expected, key
            if resolution or set(expected) != {value}:
                chosen_keys.add(key)
        all_names = ours.colors.keys() | theirs.colors.keys()
        common_names = ours.colors.keys() & theirs.colors.keys() & merged.colors.keys()
        # Where the edits of classes conflicted, the merge chose between their names.
        chosen_renames = renames | {(new, old) for old, new in renames} if both_renamed else ()
        return Event(
            frozenset(chosen_keys), frozenset(chosen_renames), frozenset(all_names - common_names)
        )


def check_class_names(first, second, merged, first_events, second_events):
    """Check that no name is invented, and that `first` loses one only to `second_events`."""
    assert merged.colors.keys() <= first.colors.keys() | second.colors.keys()
    edited_names = collect_field(second_events, "class_names")
    # `first` may have renamed a class that `second` edited under its old name.
    edited_names = find_reachable_names(edited_names, collect_field(first_events, "renames"))
    for name in first.colors.keys() - merged.colors.keys():
        assert name.casefold() in edited_names, name


@pytest.mark.parametrize("seed", range(int(os.environ.get("BOXWRIGHT_MERGES", 3))))
def test_merges_change_only_what_was_edited_and_converge(tmp_path, seed):
    with ExitStack() as stack:
        model = MergeModel(seed, tmp_path, stack)
        for _ in range(ROUND_COUNT):
            model.run_round()
        model.check_convergence()
