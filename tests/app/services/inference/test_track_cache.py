from dataclasses import replace

import numpy as np
import pytest

from app.services.analysis.tracks import ClipTracks
from app.services.inference.predictors import ModelChoice
from app.services.inference.track_cache import load_tracks, store_tracks
from yolocore.tracking.tracks import CameraMotion, Track

TIMES, THRESHOLDS = np.arange(9) / 10, np.array([0.25, 0.5])


@pytest.mark.parametrize(("count", "is_moving"), [(0, False), (3, False), (3, True)])
def test_tracks_come_back_only_for_the_same_file_model_and_thresholds(
    tmp_path, home, count, is_moving
):
    path, model = tmp_path / "片.mp4", ModelChoice(tmp_path / "model")
    path.touch()
    model.path.touch()
    boxes = np.random.default_rng(0).random((3, 4, 5), np.float32)
    tracks = [
        Track(n + 1, n % 2, n, TIMES[n : n + 4], boxes[n, :, :4], boxes[n, :, 4])
        for n in range(count)
    ]
    if is_moving:
        tracks = [replace(t, scene_xyxy=t.xyxy + 1, exit_point=(65.0, t.id)) for t in tracks]
    clip = ClipTracks(path, None, (64, 48), TIMES, tracks, ((0.2, 0.4),), CameraMotion(is_moving))
    store_tracks(clip, model, THRESHOLDS)

    loaded = load_tracks(path, model, None, THRESHOLDS)
    assert loaded.size_wh == (64, 48)
    assert loaded.damaged_spans == ((0.2, 0.4),)
    assert loaded.camera_motion is clip.camera_motion
    np.testing.assert_equal(list(map(vars, loaded.tracks)), list(map(vars, tracks)))
    assert load_tracks(path, model, None, THRESHOLDS / 2) is None
    assert load_tracks(path, replace(model, image_size=320), None, THRESHOLDS) is None
    [file] = (home / "tracks").iterdir()
    whole = file.read_bytes()
    file.write_bytes(whole[:200])
    assert load_tracks(path, model, None, THRESHOLDS) is None
    file.write_bytes(whole)
    path.write_bytes(b"another clip")
    assert load_tracks(path, model, None, THRESHOLDS) is None
