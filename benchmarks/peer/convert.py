"""Make model files with the stock YOLOv5. Runs in the peer's own environment.

Usage: convert.py new SIZE OUT.pt, or convert.py onnx WEIGHTS [HEIGHT,WIDTH]
"""

import functools
import json
import sys
from pathlib import Path

import torch
import yolov5.export
from yolov5.models.yolo import Model

if __name__ == "__main__":
    action, size_or_weights, output_or_shape = sys.argv[1:]
    if action == "new":
        model = Model(str(Path(yolov5.__file__).parent / f"models/yolov5{size_or_weights}.yaml"))
        torch.save({"model": model.half()}, output_or_shape)
    else:
        torch.onnx.export = functools.partial(torch.onnx.export, dynamo=False)  # legacy mode
        yolov5.export.run(
            weights=size_or_weights, imgsz=json.loads(output_or_shape), include=("onnx",)
        )
