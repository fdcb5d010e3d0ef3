"""The number of actions to label every frame of a clip, by tracking and by interpolation.

A simulated labeller sees the true boxes, and leaves none of its own under IoU 0.5. Every method
costs one action for each frame that it finishes.
"""

import time
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np

from app.domain.labels import Box, Origin, clip_corners, has_area
from app.services.clips import track_edits
from app.services.clips.clip import LabelledClip, fill_gaps
from app.services.clips.observer import FrameObserver
from app.services.datasets.frames import add_video, get_clip_name
from app.services.inference.predictors import ModelChoice
from app.services.labelling import class_edits, edits
from app.services.project.projects import open_project
from benchmarks.common import SHARED, WEIGHTS, make_parser, print_metrics, reset_work_path
from yolocore.boxes import compute_iou

DRAW, ADJUST, REJECT, FINISH = 3, 2, 1, 1
GOOD_IOU = 0.5
ADJUSTABLE_IOU = 0.3  # a box that is further off costs as much as rejecting it and drawing anew


def compute_pair_iou(first, second):
    return compute_iou(np.array([first]), np.array([second])).item()


def get_correction_cost(xyxy, true_xyxy):
    return ADJUST if compute_pair_iou(xyxy, true_xyxy) >= ADJUSTABLE_IOU else REJECT + DRAW


def load_true_boxes(name, frames):
    """Return {frame: {object: corners}}, clipped to the image."""
    truth = defaultdict(dict)
    rows = np.loadtxt(SHARED / f"data/tracking/{name}.gt.txt", delimiter=",").tolist()
    for frame, person, left, top, width, height in rows:
        xyxy = clip_corners(
            (left, top, left + width, top + height), frames[0].width, frames[0].height
        )
        if frame <= len(frames) and has_area(xyxy):
            truth[int(frame) - 1][int(person)] = xyxy
    return truth


def label_by_tracking(store, clip, truth, detector):
    """Visit each frame once: draw new objects, correct boxes, end tracks and accept."""
    actions, person_by_track, observer = Counter(), {}, FrameObserver(clip.frames)
    observer.set_detector(detector)
    class_id = store.apply_edit(class_edits.add_class(store, "person")).new_ids["classes"][0]

    def apply_edit(edit):
        clip.apply_changes(store.apply_edit(edit))

    for frame in range(len(clip.frames)):
        fill_gaps(clip.get_pending_fills(frame), observer, frame, frame)
        missing = dict(truth[frame])
        for suggestion in clip.get_tracked_suggestions(frame):
            true_xyxy = missing.pop(person_by_track[suggestion.track], None)
            if true_xyxy is None:
                actions["end"] += REJECT
                apply_edit(track_edits.end_tracks(clip, frame, [suggestion]))
            elif compute_pair_iou(suggestion.xyxy, true_xyxy) < GOOD_IOU:
                actions["correct"] += get_correction_cost(suggestion.xyxy, true_xyxy)
                corrected = replace(suggestion, xyxy=true_xyxy, origin=Origin.DRAWN)
                apply_edit(edits.accept_suggestions(clip.frames[frame], [corrected]))
        for person, xyxy in missing.items():
            actions["draw"] += DRAW
            (box,) = track_edits.assign_track_ids(
                store, [Box(clip.frames[frame].id, class_id, xyxy)]
            )
            person_by_track[box.track] = person
            apply_edit(edits.add_boxes(clip.frames[frame], [box]))
        apply_edit(
            edits.accept_suggestions(
                clip.frames[frame], clip.get_tracked_suggestions(frame), finish=True
            )
        )

    overlaps = []
    for frame, (_, boxes) in enumerate(store.iter_labels(list(clip.frame_of))):
        assert sorted(person_by_track[box.track] for box in boxes) == sorted(truth[frame])
        overlaps += [
            compute_pair_iou(box.xyxy, truth[frame][person_by_track[box.track]]) for box in boxes
        ]
    assert min(overlaps) >= GOOD_IOU
    return actions, overlaps


def label_by_interpolation(truth):
    """Interpolate linearly between keyframes, in the best case.

    The labeller sets each object's first and last box, and then always finds the worst frame.
    Navigation is free, and every correction counts as an adjustment, however far off the box is.
    """
    actions, overlaps, paths = Counter(), [], defaultdict(dict)
    for frame in sorted(truth):
        for person, xyxy in truth[frame].items():
            paths[person][frame] = xyxy
    for path in paths.values():
        frames, boxes, keys = list(path), np.array(list(path.values())), [0]
        actions.update(draw=DRAW, end=REJECT * (frames[-1] < max(truth)))
        while True:
            keyframes = [frames[key] for key in keys]
            interpolated = np.column_stack(
                [np.interp(frames, keyframes, column) for column in boxes[keys].T]
            )
            ious = compute_iou(interpolated, boxes).diagonal()
            if ious.min() >= GOOD_IOU:
                break
            errors = np.abs(interpolated - boxes).sum(1) * (ious < GOOD_IOU)
            worst = len(frames) - 1 if len(keys) == 1 else int(errors.argmax())
            actions["correct"] += ADJUST
            keys = sorted([*keys, worst])
        overlaps += ious.tolist()
    return actions, overlaps


def measure_method(name, method, seconds):
    video = SHARED / f"data/tracking/{name}.mp4"
    with open_project(reset_work_path("clip-labelling"), create=True) as project:
        add_video(project, video, 0, skip_duplicates=False, span=(0, seconds))
        clip = LabelledClip(project.store, get_clip_name(video))
        truth = load_true_boxes(name, clip.frames)
        detector = ModelChoice(WEIGHTS, one_pass=True).open() if method == "model" else None
        start_time = time.process_time()
        if method == "interpolation":
            actions, overlaps = label_by_interpolation(truth)
        else:
            actions, overlaps = label_by_tracking(project.store, clip, truth, detector)
        elapsed = time.process_time() - start_time
    finishing, drawing = FINISH * len(clip.frames), DRAW * len(overlaps)
    print_metrics(
        f"{name} {method}",
        fraction=(actions.total() + finishing) / (drawing + finishing),
        fraction_without_finishing=actions.total() / drawing,
        by_hand=drawing + finishing,
        **actions,
        finish=finishing,
        mean_iou=np.mean(overlaps),
        cpu_ms_per_frame=1000 * elapsed / len(clip.frames),
    )


if __name__ == "__main__":
    parser = make_parser(__doc__, ("interpolation", "tracker", "model"))
    parser.add_argument("--clips", nargs="+", default=["pets09-s2l1", "tud-campus"])
    parser.add_argument("--seconds", type=float, default=np.inf, help="take only a clip's start")
    options = parser.parse_args()
    for clip_file in options.clips:
        for part in options.parts:
            measure_method(clip_file, part, options.seconds)
