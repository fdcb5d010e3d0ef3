"""Tracking and counting on clips with true tracks, refereed by motmetrics, beside ByteTrack."""

import json
import time
import tracemalloc

import motmetrics
import numpy as np

from app.services.analysis.video_counts import RegionTotals
from app.services.inference.clip_tracking import configure_for_tracking
from app.services.inference.predictors import ModelChoice
from app.services.inference.stream import predict_frames
from app.services.media.video import VideoReader
from benchmarks.common import SHARED, WEIGHTS, WORK_DIRECTORY, make_parser, print_metrics, run_peer
from yolocore.boxes import Detections, compute_iou
from yolocore.tracking.counting import Region, count_events
from yolocore.tracking.refinement import refine
from yolocore.tracking.tracker import Tracker
from yolocore.tracking.tracks import Track

PERSON = 0
# As shares of the picture's width and height.
LINES = [((x, 0), (x, 1)) for x in (0.2, 0.35, 0.5, 0.65, 0.8)] + [
    ((0, 0.5), (1, 0.5)),
    ((0.3, 0.1), (0.7, 1)),
]
ZONE = ((0.35, 0.3), (0.7, 0.3), (0.7, 0.95), (0.35, 0.95))


def score(truth, rows):
    """Both hold rows of frame, id, x1, y1, x2, y2."""
    matches = motmetrics.MOTAccumulator(auto_id=True)
    for frame in np.union1d(truth[:, 0], rows[:, 0]):
        true, detections = (item[item[:, 0] == frame] for item in (truth, rows))
        overlaps = compute_iou(true[:, 2:], detections[:, 2:])
        matches.update(
            true[:, 1], detections[:, 1], np.where(overlaps >= 0.5, 1 - overlaps, np.nan)
        )
    scores = motmetrics.metrics.create().compute(matches, metrics=["idf1", "mota"])
    return {"idf1": scores.idf1[0], "mota": scores.mota[0], "ids": len(np.unique(rows[:, 1]))}


def to_rows(tracks):
    return np.array(
        [(n, t.id, *box) for t in tracks for n, box in zip(t.frames, t.xyxy, strict=True)]
    )


def to_tracks(rows, times):
    item = (rows[rows[:, 1] == track_id] for track_id in np.unique(rows[:, 1]))
    return [
        Track(
            int(own[0, 1]),
            PERSON,
            int(own[0, 0]),
            times[own[:, 0].astype(int)],
            own[:, 2:],
            own[:, 0],
        )
        for own in item
    ]


def clip(name, options):
    path = SHARED / f"data/tracking/{name}.mp4"
    truth = np.loadtxt(path.with_suffix(".gt.txt"), delimiter=",")
    truth[:, 0] -= 1
    truth[:, 4:] += truth[:, 2:4]
    with VideoReader(path) as reader:
        times = reader.times
    detector = ModelChoice(WEIGHTS, options.image_size, one_pass=True).open()
    tracker = Tracker(detector.thresholds, record=True)
    people, causal, tracking_seconds, start_time = [], [], 0.0, time.process_time()
    for result, frame in predict_frames(
        configure_for_tracking(detector, detector.thresholds), path
    ):
        detections, before = result.detections, time.thread_time()
        tracked = tracker.update(detections, frame.image, frame.seconds)
        tracking_seconds += time.thread_time() - before
        boxes = zip(tracked.track_ids, tracked.xyxy, tracked.classes, strict=True)
        causal += [(frame.index, n, *xyxy) for n, xyxy, number in boxes if number == PERSON]
        detections = detections[detections.classes == PERSON]
        people.append(
            np.column_stack([detections.xyxy, detections.scores, detections.classes]).tolist()
        )
    detection_seconds, before = (
        time.process_time() - start_time - tracking_seconds,
        time.thread_time(),
    )
    tracks = refine(tracker.finish(), times, tracker.size_wh)
    tracking_seconds += time.thread_time() - before
    tracks = [track for track in tracks if track.class_index == PERSON]

    print_metrics(
        f"{name}, final", **score(truth, to_rows(tracks)), people=len(np.unique(truth[:, 1]))
    )
    print_metrics(f"{name}, live", **score(truth, np.array(causal)))
    if options.peer:
        (stored := WORK_DIRECTORY / "people.json").write_text(
            json.dumps({"size_wh": tracker.size_wh, "frames": people})
        )
        [answer] = run_peer(options.peer, "track.py", stored)[1]
        print_metrics(f"{name}, ByteTrack", **score(truth, np.array(answer["rows"])))
    print_metrics(
        f"{name}, CPU time a frame",
        detection_ms=1000 * detection_seconds / len(times),
        tracking_ms=1000 * tracking_seconds / len(times),
        share=tracking_seconds / detection_seconds,
    )
    sides = {"true": truth, "final": to_rows(tracks), "live": np.array(causal)}
    for fractions in [*LINES, ZONE]:
        region = Region(tuple(map(tuple, np.multiply(fractions, tracker.size_wh).tolist())))
        totals = {
            key: RegionTotals.from_events(count_events(to_tracks(rows, times), region))
            for key, rows in sides.items()
        }
        metrics = {
            key: f"{item.forward}/{item.backward}"
            if region.is_line
            else f"{item.entries} for {item.seconds_inside:.1f} s"
            for key, item in totals.items()
        }
        print_metrics(f"{name}, {fractions}", **metrics)


def measure_live_memory(frames):
    """Eight objects at a time, each new, for as long as asked."""
    tracker, pixels, kilobytes = Tracker(0.25), np.zeros((720, 1280, 3), np.uint8), []
    lanes = np.arange(8)
    tracemalloc.start()
    for frame in range(1, frames + 1):
        corners = np.column_stack([(frame * 12 + lanes * 150) % 1200, lanes * 85]).astype(float)
        detections = Detections(np.hstack([corners, corners + 70]), np.full(8, 0.9), lanes * 0)
        tracker.update(detections, pixels, frame / 30)
        if frame % (frames // 5) == 0:
            kilobytes.append(tracemalloc.get_traced_memory()[0] // 1024)
    print_metrics(f"a live tracker's memory over {frames} frames", kilobytes=kilobytes)


if __name__ == "__main__":
    parser = make_parser(__doc__, ["tud-campus", "pets09-s2l1", "memory"])
    parser.add_argument("--peer", help="the Python of the peer's environment")
    parser.add_argument("--image-size", type=int)
    parser.add_argument("--frames", type=int, default=5000)
    options = parser.parse_args()
    for part in options.parts:
        measure_live_memory(options.frames) if part == "memory" else clip(part, options)
