"""List the local cameras by name, without opening them."""

import itertools
import json
import subprocess
import sys
from pathlib import Path

from app.services.media.video import Camera


def list_cameras() -> list[Camera]:
    if sys.platform == "win32":
        import comtypes
        from pygrabber.dshow_graph import FilterGraph

        comtypes.CoInitialize()  # COM must be initialized on every thread
        return list(itertools.starmap(Camera, enumerate(FilterGraph().get_input_devices())))
    if sys.platform == "darwin":
        report = subprocess.run(
            ["system_profiler", "-json", "SPCameraDataType"], capture_output=True, check=False
        )
        return parse_avfoundation_cameras(report.stdout)
    return list_video4linux_cameras(Path("/sys/class/video4linux"))


def parse_avfoundation_cameras(profiler_json: bytes) -> list[Camera]:
    """Parse macOS's `profiler_json`. Cameras are indexed in unique id order, as in OpenCV."""
    devices = json.loads(profiler_json or "{}").get("SPCameraDataType", [])
    devices.sort(key=lambda device: device.get("spcamera_unique-id", ""))
    return [Camera(index, device["_name"]) for index, device in enumerate(devices)]


def list_video4linux_cameras(directory: Path) -> list[Camera]:
    cameras = (
        Camera(
            int(device.name.removeprefix("video")),
            (device / "name").read_text(errors="replace").strip(),
        )
        for device in directory.glob("video[0-9]*")
        if (device / "index").read_text().strip() == "0"  # a camera's other nodes carry metadata
    )
    return sorted(cameras, key=lambda camera: camera.index)
