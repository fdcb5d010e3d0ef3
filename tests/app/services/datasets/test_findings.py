import shutil

import pytest
from PIL import Image

from app.domain.labels import Box, ImageState, Split
from app.services.datasets.findings import collect_findings
from app.services.labelling import edits
from tests.app.services.datasets.related_sets import RelatedSet
from tests.support.projects import fill_project, import_source
from tests.support.synthetic_images import draw_shapes, write_blank_image
from yolocore.data.sample import Sample

COPIES_TITLE = "Duplicates and near-duplicates"


def get_findings(project):
    return {finding.title: set(finding.image_ids) for finding in collect_findings(project)}


def resave_sample(sample, path):
    Image.open(sample.path).resize((120, 90)).save(path, quality=70)
    return Sample.of(path, sample.xyxy * 120 / 128, sample.classes)


def test_every_kind_of_finding(project, tmp_path):
    assert get_findings(project) == {}
    samples = draw_shapes(tmp_path / "set", 20)
    ids = fill_project(project, samples, split=Split.TRAIN)
    (leak,) = fill_project(
        project, [resave_sample(samples[0], tmp_path / "leak.jpg")], split=Split.VAL
    )
    (copy,) = fill_project(
        project, [resave_sample(samples[1], tmp_path / "copy.jpg")], split=Split.TRAIN
    )
    (rare,) = fill_project(
        project, [Sample.of(write_blank_image(tmp_path / "rare.jpg"), [(1, 1, 9, 9)], [0])], ["emu"]
    )
    (unlabelled_copy,) = fill_project(
        project, [Sample.of(shutil.copy(samples[6].path, tmp_path / "bare.jpg"), [], [])]
    )
    project.store.apply_edit(
        edits.add_boxes(
            project.store.get_image(ids[2]), [Box(ids[2], 1, tuple(samples[2].xyxy[0]))]
        )
    )
    samples[3].path.unlink()
    samples[4].path.write_bytes(samples[4].path.read_bytes()[:700])
    write_blank_image(samples[5].path, color="red")
    assert get_findings(project) == {
        "Missing files": {ids[3]},
        "Unreadable files": {ids[4]},
        "Changed files": {ids[5]},
        "Related images across splits": {ids[0], leak},
        "One picture, different labels": {ids[6], unlabelled_copy},
        "Doubled boxes": {ids[2]},
        COPIES_TITLE: {ids[0], leak, ids[1], copy},
        "“emu” is rare": {rare},
    }


def test_tiles_are_reported_and_so_is_a_source_image_in_two_splits(project, tmp_path):
    dataset = RelatedSet(tmp_path / "set")
    for _ in range(10):
        dataset.draw_tiles()
    dataset.add_to_project(project)
    ids = project.store.get_image_ids()
    project.store.apply_edit(edits.move_to_split(ids, Split.TRAIN))
    project.store.apply_edit(edits.move_to_split(ids[:6], Split.VAL))
    assert get_findings(project) == {
        "Related images across splits": set(ids[4:8]),
        "Overlapping tiles": set(ids),
    }


@pytest.mark.parametrize("state", [ImageState.LABELLED, ImageState.UNLABELLED])
def test_small_objects_on_one_background_are_no_copies(project, tmp_path, state):
    samples = []
    for number in range(12):
        image, xyxy = (
            Image.new("RGB", (1280, 960), "grey"),
            (90 * number, 40, 90 * number + 9, 49),
        )
        image.paste("white", xyxy)
        image.save(tmp_path / f"{number}.jpg")
        samples.append(Sample.of(tmp_path / f"{number}.jpg", [xyxy], [0]))
    fill_project(project, samples, state=state)
    assert get_findings(project) == {}


def test_different_chess_pieces_on_one_square_are_no_copies(project, shared):
    import_source(project, shared / "data/chess")
    (image_ids,) = (
        finding.image_ids for finding in collect_findings(project) if finding.title == COPIES_TITLE
    )
    class_ids = [
        sorted(box.class_id for box in boxes) for _, boxes in project.store.iter_labels(image_ids)
    ]
    assert 2 <= len(image_ids) <= 6  # a few positions were photographed twice
    assert class_ids[::2] == class_ids[1::2]
