"""The settings that are kept with each source: lines and zones, measuring, and time."""

import hashlib
import json
import os
from pathlib import Path

import msgspec

from app.domain.measurement import MeasureSettings, TimeSettings
from app.services.analysis.regions import RegionLayout
from app.services.media.video import VideoSource
from app.services.system.paths import get_data_directory, to_absolute_path
from yolocore.files import write_atomically

_DIRECTORIES = {RegionLayout: "regions", MeasureSettings: "measure", TimeSettings: "time"}


def load_settings[Settings: (RegionLayout, MeasureSettings, TimeSettings)](
    source: VideoSource, settings_type: type[Settings]
) -> Settings:
    """Return what was last saved for a file, a directory, a camera or a stream, or the default."""
    try:
        content = _get_path(source, settings_type).read_bytes()
        return msgspec.convert(json.loads(content), settings_type)
    except (FileNotFoundError, ValueError, msgspec.ValidationError):
        return settings_type()


def save_settings(
    source: VideoSource, settings: RegionLayout | MeasureSettings | TimeSettings
) -> None:
    # Unlike msgspec's encoder, this one takes a file name that is not valid text.
    content = json.dumps(msgspec.to_builtins(settings)).encode()
    write_atomically(_get_path(source, type(settings)), content)


def _get_path(source: VideoSource, settings_type: type) -> Path:
    name = os.path.normcase(to_absolute_path(source)) if isinstance(source, Path) else str(source)
    digest = hashlib.sha256(os.fsencode(name)).hexdigest()[:32]
    return get_data_directory() / _DIRECTORIES[settings_type] / f"{digest}.json"
