"""Train the stock YOLOv5 with its defaults. Runs in the peer's own environment.

Usage: train.py DATA_YAML WEIGHTS OUT IMAGE_SIZE EPOCHS [OPTIONS_AS_JSON]
"""

import json
import sys
import threading
import time
from pathlib import Path

import yolov5.train


def report_epochs(results_path):
    """Print a JSON line whenever the trainer appends an epoch to `results_path`."""
    reported_count = 0
    while True:
        time.sleep(0.02)
        if (
            results_path.exists()
            and (epochs := results_path.read_text().count("\n") - 1) > reported_count
        ):
            reported_count = epochs
            print("\n" + json.dumps({"epochs": epochs, "seconds": time.monotonic()}), flush=True)


if __name__ == "__main__":
    data, weights, output_directory, image_size, epochs, *options_json = sys.argv[1:]
    options = {"batch_size": 16, "device": "cpu"} | json.loads(
        options_json[0] if options_json else "{}"
    )
    threading.Thread(
        target=report_epochs, args=[Path(output_directory, "run/results.csv")], daemon=True
    ).start()
    yolov5.train.run(
        data=data,
        weights=weights,
        imgsz=int(image_size),
        epochs=int(epochs),
        cache="ram",
        project=output_directory,
        name="run",
        exist_ok=True,
        **options,
    )
