"""Detect with the stock YOLOv5, and print a JSON line for each image or frame.

Runs in the peer's own environment. Usage: detect.py WEIGHTS SOURCE IMAGE_SIZE CONFIDENCE IOU DEVICE
"""

import json
import sys
import time
from pathlib import Path

import cv2
import yolov5


def iter_frames(source):
    if source.is_dir():
        for path in sorted(source.iterdir()):
            yield path.name, cv2.imread(str(path))
    else:
        capture = cv2.VideoCapture(str(source))
        while (frame := capture.read()[1]) is not None:
            yield source.name, frame


if __name__ == "__main__":
    weights, source, image_size, confidence, iou, device = sys.argv[1:]
    model = yolov5.load(weights, device=device)
    model.conf, model.iou = float(confidence), float(iou)
    for name, bgr in iter_frames(Path(source)):
        rgb = cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB)
        start_time = time.perf_counter()
        rows = model(rgb, size=int(image_size)).xyxy[0].tolist()
        end_time = time.perf_counter()
        print(
            json.dumps(
                {"name": name, "seconds": end_time - start_time, "clock": end_time, "rows": rows}
            )
        )
