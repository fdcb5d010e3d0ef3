"""Commands that run stock YOLOv5 and ultralytics in their separate environment."""

import os
import shutil
import subprocess
from pathlib import Path


def can_isolate_network():
    return bool(shutil.which("unshare")) and not subprocess.call(["unshare", "-n", "true"])


def build_peer_command(python, config_directory):
    """Return the argv and environment that run `python` with its settings in `config_directory`.

    The network is disabled where the system allows it, because the peers try to connect.
    """
    if not (config_directory / "Arial.ttf").exists():
        config_directory.mkdir(parents=True, exist_ok=True)
        shutil.copy(
            next(Path(python).parents[1].rglob("DejaVuSans.ttf")), config_directory / "Arial.ttf"
        )
    environment = {
        "YOLO_OFFLINE": "1",
        "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1",
        "YOLOV5_CONFIG_DIR": str(config_directory),
        "YOLO_CONFIG_DIR": str(config_directory),
    }
    return [*["unshare", "-n"] * can_isolate_network(), python], os.environ | environment
