"""Track stored detections with ultralytics' ByteTrack at its defaults, and print its boxes as JSON.

Runs in the peer's own environment. Usage: track.py DETECTIONS.json
"""

import json
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import ultralytics
import yaml
from ultralytics.engine.results import Boxes
from ultralytics.trackers import BYTETracker

if __name__ == "__main__":
    clip = json.loads(Path(sys.argv[1]).read_text())
    defaults = Path(ultralytics.__file__).parent / "cfg/trackers/bytetrack.yaml"
    tracker = BYTETracker(SimpleNamespace(**yaml.safe_load(defaults.read_text("utf-8"))))
    rows = []
    for frame, boxes in enumerate(clip["frames"]):
        detections = Boxes(np.array(boxes, np.float32).reshape(-1, 6), clip["size_wh"][::-1])
        rows += [[frame, row[4], *row[:4]] for row in tracker.update(detections).tolist()]
    print(json.dumps({"rows": rows}))
