"""Time some training steps of the stock YOLOv5 or yolo26n. Runs in the peer's own environment.

Usage: throughput.py DATA_YAML WEIGHTS OUT IMAGE_SIZE BATCH FIRST_STEP LAST_STEP OPTIONS_AS_JSON
"""

import json
import multiprocessing
import os
import sys
import time

import torch


def time_steps(first_step, last_step):
    """Print the seconds between backward passes `first_step` and `last_step`, then exit."""
    backward, timestamps = torch.Tensor.backward, []

    def time_backward(*arguments, **options):
        backward(*arguments, **options)
        if len(timestamps) in (first_step, last_step) and torch.cuda.is_initialized():
            torch.cuda.synchronize()
        timestamps.append(time.perf_counter())
        if len(timestamps) > last_step:
            print(
                "\n" + json.dumps({"seconds": timestamps[last_step] - timestamps[first_step]}),
                flush=True,
            )
            for worker in multiprocessing.active_children():
                worker.kill()
            os._exit(0)

    torch.Tensor.backward = time_backward


if __name__ == "__main__":
    data, weights, output_directory, *numbers, options_json = sys.argv[1:]
    image_size, batch_size, first_step, last_step = map(int, numbers)
    options = {
        "data": data,
        "imgsz": image_size,
        "cache": "ram",
        "project": output_directory,
    } | json.loads(options_json)
    time_steps(first_step, last_step)
    if weights.startswith("yolo26"):
        from ultralytics import YOLO

        YOLO(weights).train(batch=batch_size, plots=False, **options)
    else:
        import yolov5.train

        yolov5.train.run(weights=weights, batch_size=batch_size, noplots=True, **options)
