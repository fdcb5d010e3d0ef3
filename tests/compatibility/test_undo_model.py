"""Random edits, undo, redo and reopening, against a plain model of the project."""

import copy
import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from app.domain.datasets import ImageRecord
from app.domain.labels import Box, ImageFile, Split
from app.services.labelling import class_edits, edits
from app.services.project.projects import open_project
from app.state.history import History
from app.state.session import Session
from app.storage.bulk_insert import insert_records
from app.workers.jobs import JobRunner

INDICES, IMAGE_IDS = st.integers(0, 99), st.integers(1, 3)
CORNERS = st.tuples(*[st.integers(0, 40)] * 2, *[st.integers(50, 99)] * 2)


def select_item(items, index):
    return list(items)[index % len(items)]


class EditStateMachine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.directory, self.jobs, self.added_class_count = (
            tempfile.TemporaryDirectory(),
            JobRunner(),
            0,
        )
        with open_project(Path(self.directory.name), create=True) as project:
            insert_records(
                project.store,
                [
                    ImageRecord(
                        ImageFile(project.directory / f"{index}.jpg", 99, 99, 1, str(index))
                    )
                    for index in range(3)
                ],
                ["a"],
            )
        image = {"state": "unlabelled", "excluded": False, "removed": False, "split": None}
        self.model = {
            "classes": {1: "a"},
            "boxes": {},
            "images": {image_id: dict(image) for image_id in (1, 2, 3)},
        }
        self.session = None
        self.reopen_project()

    def teardown(self):
        self.jobs.stop_all()
        self.session.project.close()
        self.directory.cleanup()

    def apply_edit(self, edit):
        self.undo_states.append(copy.deepcopy(self.model))
        self.redo_states.clear()
        return self.session.apply_edit(edit)

    @rule()
    def reopen_project(self):
        if self.session:
            self.jobs.stop_all()
            self.session.project.close()
        self.session, self.undo_states, self.redo_states = (
            Session(open_project(Path(self.directory.name)), self.jobs, History()),
            [],
            [],
        )
        self.store = self.session.store

    @precondition(lambda self: self.undo_states)
    @rule()
    def undo(self):
        self.session.history.undo()
        self.redo_states.append(self.model)
        self.model = self.undo_states.pop()

    @precondition(lambda self: self.redo_states)
    @rule()
    def redo(self):
        self.session.history.redo()
        self.undo_states.append(self.model)
        self.model = self.redo_states.pop()

    @precondition(lambda self: self.model["classes"])
    @rule(image_id=IMAGE_IDS, index=INDICES, xyxy=CORNERS)
    def draw_box(self, image_id, index, xyxy):
        class_id = select_item(self.model["classes"], index)
        (box_id,) = self.apply_edit(
            edits.add_boxes(self.store.get_image(image_id), [Box(image_id, class_id, xyxy)])
        ).new_ids["boxes"]
        self.model["boxes"][box_id] = [image_id, class_id, xyxy]
        image = self.model["images"][image_id]
        if image["state"] == "unlabelled" and not image["excluded"]:
            image["state"] = "unfinished"

    @precondition(lambda self: self.model["boxes"])
    @rule(
        index=INDICES,
        other_index=INDICES,
        xyxy=CORNERS,
        action=st.sampled_from(["move", "reclass", "delete"]),
    )
    def change_box(self, index, other_index, xyxy, action):
        box_id, class_id = (
            select_item(self.model["boxes"], index),
            select_item(self.model["classes"], other_index),
        )
        box = self.model["boxes"][box_id]
        if action == "move":
            self.apply_edit(
                edits.reshape_boxes(self.store.get_image(box[0]), {box_id: xyxy}, action)
            )
            box[2] = xyxy
        elif action == "reclass":
            self.apply_edit(edits.reclass_boxes([box_id], class_id))
            box[1] = class_id
        else:
            self.apply_edit(edits.delete_boxes([box_id]))
            del self.model["boxes"][box_id]

    @rule()
    def add_class(self):
        self.added_class_count += 1
        (class_id,) = self.apply_edit(
            class_edits.add_class(self.store, f"猫{self.added_class_count}")
        ).new_ids["classes"]
        self.model["classes"][class_id] = f"猫{self.added_class_count}"

    @precondition(lambda self: self.model["classes"])
    @rule(index=INDICES, other_index=INDICES)
    def merge_or_delete_class(self, index, other_index):
        source_id, target_id = (
            select_item(self.model["classes"], index),
            select_item(self.model["classes"], other_index),
        )
        self.apply_edit(
            class_edits.delete_class(self.store, source_id)
            if source_id == target_id
            else class_edits.merge_classes(self.store, source_id, target_id)
        )
        del self.model["classes"][source_id]
        boxes = {
            key: [image, target_id if class_id == source_id else class_id, xyxy]
            for key, (image, class_id, xyxy) in self.model["boxes"].items()
        }
        self.model["boxes"] = {key: box for key, box in boxes.items() if box[1] != source_id}

    @precondition(lambda self: self.model["classes"])
    @rule()
    def reverse_classes(self):
        self.apply_edit(class_edits.reorder_classes(list(self.model["classes"])[::-1]))
        self.model["classes"] = dict(reversed(self.model["classes"].items()))

    @rule(
        ids=st.lists(IMAGE_IDS, min_size=1, unique=True),
        change=st.sampled_from(
            [
                ("excluded", True),
                ("excluded", False),
                ("removed", True),
                ("split", Split.VAL),
                ("state", "labelled"),
            ]
        ),
    )
    def change_images(self, ids, change):
        field, value = change
        edit_factories = {
            "excluded": lambda: edits.exclude_images(ids, value),
            "removed": lambda: edits.remove_images(ids),
            "split": lambda: edits.move_to_split(ids, value),
            "state": lambda: edits.mark_labelled(ids),
        }
        self.apply_edit(edit_factories[field]())
        for image_id in ids:
            self.model["images"][image_id][field] = value

    @invariant()
    def assert_store_matches_model(self):
        model, store = self.model, self.store
        assert [(label_class.id, label_class.name) for label_class in store.get_classes()] == list(
            model["classes"].items()
        )
        assert list(self.session.classes) == list(model["classes"])
        assert {
            box.id: [box.image_id, box.class_id, box.xyxy]
            for _, boxes in store.iter_labels([1, 2, 3])
            for box in boxes
        } == model["boxes"]
        assert {
            image.id: (image.state, image.split)
            for image in store.iter_images(store.get_image_ids())
        } == {
            key: ("excluded" if image["excluded"] else image["state"], image["split"])
            for key, image in model["images"].items()
            if not image["removed"]
        }


def test_edits_undo_redo_and_reopening_agree_with_a_plain_model(qapp):
    run_state_machine_as_test(
        EditStateMachine, settings=settings(max_examples=30, stateful_step_count=40)
    )
