"""Readers must not memory-map files: truncation or a disconnected drive would crash them."""

import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from yolocore.weights.model_file import Model, ModelCard, save_model

READ_WHILE_OVERWRITTEN = """
import contextlib, pathlib, sys, threading
from yolocore.errors import InputError
from yolocore.images import read_image
from yolocore.weights.model_file import load_model

path = pathlib.Path(sys.argv[1])
content, read = path.read_bytes(), load_model if path.suffix == ".safetensors" else read_image
sys.setswitchinterval(1e-5)

def overwrite():
    for _ in range(150):
        path.write_bytes(content)
        threading.Event().wait(0.001)

(writer := threading.Thread(target=overwrite)).start()
while writer.is_alive():
    with contextlib.suppress(InputError):
        read(path)
read(path)
"""


@pytest.mark.parametrize("name", ["model.safetensors", "grey.tif"])
def test_a_file_that_is_overwritten_while_read_gives_a_result_or_a_message(tmp_path, name):
    tensors = {str(number): np.ones(2000, np.float32) for number in range(300)}
    save_model(tmp_path / "model.safetensors", Model(ModelCard("v7", "n", ("a",)), tensors))
    Image.new("L", (2000, 1500)).save(tmp_path / "grey.tif")
    assert subprocess.call([sys.executable, "-c", READ_WHILE_OVERWRITTEN, tmp_path / name]) == 0
