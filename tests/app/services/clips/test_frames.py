import numpy as np
import pytest

from app.domain.progress import Progress
from app.services.datasets.frames import (
    add_frame,
    add_video,
    encode_jpeg,
    get_clip_name,
    select_frame_indices,
)
from app.services.media.video import VideoReader
from tests.support.projects import read_images
from tests.support.videos import draw_barcode, encode_video, read_barcode
from yolocore.errors import Stopped
from yolocore.images import read_image


@pytest.fixture
def uneven(tmp_path):
    """Twenty frames 40 ms apart, and then twenty 200 ms apart."""
    milliseconds = [*range(0, 800, 40), *range(800, 4800, 200)]
    return encode_video(tmp_path / "phone.mp4", [draw_barcode(n) for n in range(40)], milliseconds)


def read_saved_frames(project):
    return [
        (read_barcode(read_image(image.path)), round(image.seconds, 2))
        for image in read_images(project).values()
    ]


def test_a_steady_video_gives_even_steps_within_the_span():
    times = np.arange(100) / 25
    assert select_frame_indices(times, 0.21, (1, 2)) == [25, 30, 35, 40, 45, 50]
    assert select_frame_indices(times, 0.01) == list(range(100))
    assert select_frame_indices(times, 1, (3, 2)) == []


def test_frames_are_taken_by_the_files_own_times(project, uneven):
    assert add_video(project, uneven, 1, skip_duplicates=False, span=(0.8, 3)) == 3
    assert read_saved_frames(project) == [(20, 0.8), (25, 1.8), (30, 2.8)]
    assert {image.clip for image in read_images(project).values()} == {get_clip_name(uneven)}
    assert add_video(project, uneven, 1, skip_duplicates=False, span=(0.8, 3)) == 0


def test_a_stop_keeps_the_frames_taken_until_then(project, uneven):
    reports = []
    progress = Progress(lambda *report: reports.append(report), lambda: len(reports) >= 10)
    with pytest.raises(Stopped):
        add_video(project, uneven, 0.01, skip_duplicates=False, progress=progress)
    numbers = [number for number, _ in read_saved_frames(project)]
    assert 5 < len(numbers) <= 10
    assert numbers == list(range(len(numbers)))


def test_a_file_with_a_frames_name_and_other_content_is_not_reused(project, uneven):
    name = get_clip_name(uneven)
    existing_path = project.directory / "frames" / name / f"{name}_000010.jpg"
    existing_path.parent.mkdir(parents=True)
    existing_path.write_bytes(encode_jpeg(draw_barcode(32)))
    with VideoReader(uneven) as reader:
        frame = reader.read_frame_at(10)
    assert add_frame(project, frame) == add_frame(project, frame)
    assert read_saved_frames(project) == [(10, 0.4)]
    assert read_barcode(read_image(existing_path)) == 32
