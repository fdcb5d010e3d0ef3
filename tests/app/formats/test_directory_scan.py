import sys

import av
import pytest

from app.cli.main import run_command
from app.formats.directory_scan import describe_unsupported, list_images
from app.formats.output_manifest import MANIFEST_NAME
from app.services.datasets.image_files import add_images, rescan_directories
from app.services.inference.sources import create_no_media_error, find_media
from app.services.media.video import VideoReader
from tests.app.formats.support import deny_listing, write_dataset_files
from tests.support.projects import write_file
from tests.support.videos import draw_barcode, read_barcode


@pytest.mark.parametrize(
    "directory", ["$Recycle.Bin", "$RECYCLE.BIN", "RECYCLER", "#recycle", "@EADIR", ".Trash-1000"]
)
def test_system_directories_are_not_listed(tmp_path, directory):
    write_file(tmp_path / directory / "S-1-5/deleted.jpg", "")
    image = write_file(tmp_path / "recycled glass/a.JPG", "")
    assert list(list_images([tmp_path])) == [image]


def test_clips_and_unsupported_images_are_listed_separately(tmp_path):
    for name in ("10.jpg", "9.jpg", "clip.MP4", "a.gif", "b.CR2", "notes.txt"):
        write_file(tmp_path / name, "")
    listing = list_images([tmp_path])
    assert [path.name for path in listing] == ["9.jpg", "10.jpg"]
    assert len(listing) == 2
    assert listing.clips == [tmp_path / "clip.MP4"]
    assert "2 pictures are" in (note := describe_unsupported(listing.unsupported))
    assert "(GIF, CR2): a.gif, b.CR2." in note


def test_saved_results_are_listed_only_when_asked_for(tmp_path):
    write_file(tmp_path / "out" / MANIFEST_NAME, "")
    annotated = write_file(tmp_path / "out/pictures/a.jpg", "")
    assert list(list_images([tmp_path])) == []
    assert list(list_images([tmp_path / "out"])) == [annotated]


def test_yolo_output_images_are_not_listed(tmp_path):
    write_file(tmp_path / "runs/detect/exp/a.jpg", "")
    image = write_file(tmp_path / "runs/monday/a.jpg", "")
    assert list(list_images([tmp_path])) == [image]


@pytest.fixture
def partly_unreadable(tmp_path, monkeypatch):
    directory = write_dataset_files(tmp_path / "set", {"a.jpg": None, "day/locked/b.jpg": None})
    deny_listing(monkeypatch, directory / "day/locked")
    return directory


UNREADABLE_NOTE = (
    "The folder set/day/locked cannot be read, so its files were left out: Permission denied."
)


def test_adding_and_rescanning_name_an_unreadable_directory(project, partly_unreadable):
    added_count, problems = add_images(project, [partly_unreadable])
    assert added_count == 1
    assert [problem.message for problem in problems] == [UNREADABLE_NOTE]
    assert rescan_directories(project)[1] == problems


def test_image_and_video_sources_name_an_unreadable_directory(partly_unreadable):
    images, videos = find_media([partly_unreadable])
    assert images.notes == (UNREADABLE_NOTE,)
    assert videos.notes == (UNREADABLE_NOTE,)
    images, _ = find_media([partly_unreadable / "day/locked"])
    assert "locked cannot be read" in str(create_no_media_error(images))


def test_detect_names_an_unreadable_directory(partly_unreadable, shapes_model, tmp_path, capsys):
    output_directory = tmp_path / "results"
    run_command(
        ["detect", str(shapes_model), str(partly_unreadable), "--out", str(output_directory)]
    )
    assert UNREADABLE_NOTE in capsys.readouterr().err
    for name in ("summary.json", "report.html"):
        assert UNREADABLE_NOTE in (output_directory / name).read_text("utf-8")


@pytest.mark.skipif(sys.platform == "win32", reason="creating a link needs a privilege")
def test_a_link_to_a_missing_directory_is_named(tmp_path):
    (tmp_path / "card").symlink_to(tmp_path / "unplugged")
    (note,) = list_images([tmp_path]).describe_skipped()
    assert "/card cannot be read" in note


def test_binary_files_of_unknown_type_are_named(tmp_path):
    for name in ("clip.braw", "proxy.LRV", "IMG0001", "Thumbs.db", "model.pt", "labels.zip"):
        write_file(tmp_path / name, "\0\1")
    write_file(tmp_path / "flight.srt", "text")
    (note,) = list_images([tmp_path]).describe_skipped()
    assert note.endswith("were not read: IMG0001, clip.braw, proxy.LRV.")


@pytest.mark.parametrize(
    ("suffix", "container_format", "codec"),
    [
        (".asf", "asf", "wmv2"),
        (".h264", "h264", "h264"),
        (".dav", "h264", "h264"),
        (".265", "hevc", "hevc"),
        (".vob", "vob", "mpeg2video"),
        (".MOD", "vob", "mpeg2video"),
        (".m2v", "mpeg2video", "mpeg2video"),
        (".mxf", "mxf", "mpeg2video"),
        (".ogv", "ogg", "libvpx"),
        (".ivf", "ivf", "libvpx"),
        (".3g2", "3g2", "mpeg4"),
        (".y4m", "yuv4mpegpipe", "rawvideo"),
    ],
)
def test_other_containers_are_listed_and_decoded(tmp_path, suffix, container_format, codec):
    path = tmp_path / f"clip{suffix}"
    with av.open(str(path), "w", container_format) as container:
        stream = container.add_stream(codec, 25, width=64, height=48)
        for number in range(10):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(draw_barcode(number), "rgb24")))
        container.mux(stream.encode())
    assert find_media([tmp_path])[1].paths == [path]
    with VideoReader(path) as reader:
        assert [read_barcode(frame.image) for frame in reader] == list(range(10))


def test_detect_counts_every_clip_in_a_directory(shared, published_weights, capsys):
    directory = shared / "cases/videos-skipped-in-folder/data"
    options = ["--image-size", "320", "--classes", "stop sign", "--line", "160,0,160,192"]
    assert run_command(["detect", str(published_weights), str(directory), *options]) == 0
    totals = capsys.readouterr().out.partition("All 4 clips:")[2]
    assert "stop sign: 4 " in totals
