import random
from dataclasses import replace

import numpy as np
import pytest

from app.domain.labels import Box, Origin
from app.services.clips import observer, track_edits
from app.services.clips.clip import LabelledClip, fill_gaps
from app.services.clips.observer import FrameObserver
from app.services.datasets.frames import add_video, get_clip_name
from app.services.inference.stream import create_frame_result
from app.services.labelling import edits
from tests.app.services.clips.scenes import make_square, write_scene
from tests.support.projects import fill_project
from yolocore.boxes import Detections
from yolocore.errors import InputError
from yolocore.inference.detector import Detector
from yolocore.weights.model_file import load_model

FRAME_COUNT = 21


def get_true_box(frame):
    return make_square(10 + 2 * frame, 30)


class Labeller:
    def __init__(self, store, name):
        self.store, self.clip = store, LabelledClip(store, name)
        self.observer = FrameObserver(self.clip.frames)

    def apply_edit(self, edit):
        applied = self.store.apply_edit(edit)
        self.clip.apply_changes(applied)
        return applied.inverse

    def draw_box(self, frame, tracked=True):
        boxes = [Box(self.clip.frames[frame].id, 1, get_true_box(frame))]
        boxes = track_edits.assign_track_ids(self.store, boxes) if tracked else boxes
        return self.apply_edit(edits.add_boxes(self.clip.frames[frame], boxes))

    def propagate_boxes(self):
        fill_gaps(self.clip.get_pending_fills(FRAME_COUNT), self.observer, 0, FRAME_COUNT)
        return [
            frame
            for frame in range(len(self.clip.frames))
            if self.clip.get_tracked_suggestions(frame)
        ]


@pytest.fixture
def labeller(project, tmp_path):
    video = write_scene(
        tmp_path / "walk.avi", [[get_true_box(frame)] for frame in range(FRAME_COUNT)]
    )
    fill_project(project, [])
    add_video(project, video, 0.1, skip_duplicates=False)
    return Labeller(project.store, get_clip_name(video))


def test_propagation_stops_at_the_requested_frame_and_accepting_does_not_restart_it(labeller):
    labeller.draw_box(2)
    clip = labeller.clip
    fill_gaps(clip.get_pending_fills(5), labeller.observer, 5, 5)
    assert clip.is_ready(5)
    assert not clip.is_ready(6)
    labeller.apply_edit(edits.accept_suggestions(clip.frames[4], clip.get_tracked_suggestions(4)))
    assert clip.get_pending_fills(5) == []
    assert len(clip.get_tracked_suggestions(3)) == 1
    assert len(clip.get_tracked_suggestions(5)) == 1


def test_an_object_that_has_a_label_already_gets_no_second_box(labeller):
    labeller.draw_box(5, tracked=False)
    labeller.draw_box(0)
    assert labeller.propagate_boxes() == [frame for frame in range(1, FRAME_COUNT) if frame != 5]


def test_accepting_up_to_here_leaves_untouched_excluded_and_pinned_frames_unfinished(labeller):
    labeller.draw_box(2)
    labeller.propagate_boxes()
    frames = labeller.clip.frames
    labeller.apply_edit(edits.exclude_images([frames[3].id], True))
    labeller.apply_edit(edits.toggle_unfinished(frames[4], has_boxes=False))
    labeller.apply_edit(track_edits.accept_frames_until(labeller.clip, 5)[0])
    assert [
        (frames[index].state, len(labeller.store.get_image_boxes(frames[index].id)))
        for index in range(1, 7)
    ] == [
        ("unlabelled", 0),
        ("labelled", 1),
        ("excluded", 0),
        ("unfinished", 1),
        ("labelled", 1),
        ("unlabelled", 0),
    ]


def test_detected_boxes_have_origin_accepted_and_the_last_frames_are_withheld(
    labeller, shapes_model, monkeypatch
):
    def find_truth(detector, frame):
        index = [image.path for image in labeller.clip.frames].index(frame.source)
        return Detections(np.array([get_true_box(index)], float), np.ones(1), np.zeros(1, int))

    card = load_model(shapes_model).card
    monkeypatch.setattr(
        observer, "predict_frame", lambda d, f: create_frame_result(f, find_truth(d, f))
    )
    labeller.observer.set_detector(Detector(card, None, 320, None))
    labeller.draw_box(0)
    origins = [
        labeller.clip.get_tracked_suggestions(frame)[0].origin
        for frame in labeller.propagate_boxes()
    ]
    assert origins == [Origin.ACCEPTED] * 15 + [Origin.FOLLOWED] * 5


def test_an_unreadable_frame_is_named_and_stops_the_track_there(labeller):
    labeller.draw_box(0)
    (path := labeller.clip.frames[6].path).write_bytes(b"damaged")
    with pytest.raises(InputError, match=path.name):
        labeller.propagate_boxes()
    assert labeller.propagate_boxes() == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("seed", range(3))
def test_after_any_edits_and_undos_the_clip_equals_a_reloaded_one(labeller, seed):
    rng, clip, undos = random.Random(seed), labeller.clip, []
    for _ in range(25):
        labeller.propagate_boxes()
        image = clip.frames[frame := rng.randrange(FRAME_COUNT)]
        suggestions, boxes = clip.get_tracked_suggestions(frame)[:1], clip.get_boxes(frame)[:1]
        moved = [
            replace(item, xyxy=get_true_box(frame), origin=Origin.DRAWN) for item in suggestions
        ]
        edit = rng.choice(
            [
                edits.accept_suggestions(image, moved),
                edits.reject_suggestions(image, suggestions),
                edits.remove_labels(image, boxes),
                track_edits.end_tracks(clip, frame, suggestions or boxes),
                track_edits.accept_frames_until(clip, frame)[0],
            ]
        )
        if undos and rng.random() < 0.3:
            labeller.apply_edit(undos.pop())
        else:
            undos.append(
                labeller.apply_edit(edit) if len(clip.tracks) > 1 else labeller.draw_box(frame // 2)
            )
        reloaded = LabelledClip(labeller.store, clip.name)
        assert clip.tracks == reloaded.tracks
        assert clip.frames == reloaded.frames
        for index in range(FRAME_COUNT):
            tracks = [
                item.track
                for item in (*clip.get_boxes(index), *clip.get_tracked_suggestions(index))
            ]
            assert len(tracks) == len(set(tracks))
