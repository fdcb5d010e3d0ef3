"""About a fifth of the images validate, and related images share a split, at every size."""

import shutil
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from PIL import Image

from app.domain.datasets import ImageRecord, NamedBox
from app.domain.labels import ImageState, Split
from app.domain.selection import Selection
from app.services.datasets.folds import make_folds
from app.services.datasets.frames import add_video
from app.services.datasets.image_files import read_image_metadata
from app.services.datasets.leaks import check_splits
from app.services.datasets.splitting import assign_splits, plan_run_split, reassign_splits
from app.services.labelling import edits
from app.services.project.projects import open_project
from app.storage.appearances import CACHE_NAME
from app.storage.bulk_insert import insert_records
from tests.app.services.datasets.related_sets import RelatedSet, draw_mixture
from tests.support.projects import fill_project
from tests.support.synthetic_images import (
    draw_dataset,
    draw_disc,
    draw_shapes,
    draw_square,
    write_blank_image,
)
from yolocore.data.sample import Sample
from yolocore.errors import InputError


def get_stored_splits(project):
    return {
        image.path: image.split
        for image in project.store.iter_images(project.store.get_image_ids())
    }


def get_run_splits(project, run_split):
    splits = {"train": run_split.train, "val": run_split.validation}
    return {
        image.path: split
        for split, ids in splits.items()
        for image in project.store.iter_images(ids)
    }


def get_validation_fraction(run_split):
    return len(run_split.validation) / (len(run_split.train) + len(run_split.validation))


def assert_valid_splits(project, dataset):
    """Check the stored splits and a run's split, and that the forecast equals the latter."""
    forecast = plan_run_split(project)
    assign_splits(project)
    stored, run_split = get_stored_splits(project), plan_run_split(project)
    assert run_split == forecast
    assert 0.15 <= get_validation_fraction(run_split) <= 0.25
    assert len(run_split.train) + len(run_split.validation) >= 0.8 * len(stored) or any(
        len(clip) > 200 for clip in dataset.clips
    )
    for splits in (stored, get_run_splits(project, run_split)):
        assert [
            group for group in dataset.groups if {"train", "val"} <= {splits.get(p) for p in group}
        ] == []
        for clip in dataset.clips:
            assert {"train", "val"} not in [
                {splits.get(a), splits.get(b)} for a, b in pairwise(clip)
            ]
    assert check_splits(project) is None
    return run_split


@pytest.mark.parametrize(
    ("count", "seed"),
    [(count, seed) for count in (15, 18, 24, 40, 100) for seed in range(4)]
    + [(1100, 0), (5000, 1)],
)
def test_any_mixture_of_groups(project, tmp_path, count, seed):
    dataset = draw_mixture(tmp_path / "set", count, seed)
    dataset.add_to_project(project)
    assert_valid_splits(project, dataset)


@pytest.mark.parametrize("as_stills", [False, True])
@pytest.mark.parametrize("frames", [15, 18, 22, 54, 150])
def test_one_clip_is_cut_into_segments_with_a_gap(project, tmp_path, frames, as_stills):
    dataset = RelatedSet(tmp_path / "set")
    dataset.draw_clip(frames, as_stills=as_stills)
    dataset.add_to_project(project)
    assert_valid_splits(project, dataset)


def test_the_empty_scene_of_a_fixed_camera_does_not_link_its_clips(project, tmp_path):
    empty, records = write_blank_image(tmp_path / "empty.jpg"), []
    for number, sample in enumerate(draw_shapes(tmp_path / "set", 100)):
        boxes = [NamedBox("disc", (5, 5, 40, 40))] * (number % 2)
        path = sample.path if boxes else shutil.copy(empty, sample.path)
        file = read_image_metadata(path, clip=str(number // 10), seconds=number % 10)
        records.append(ImageRecord(file, boxes, ImageState.LABELLED))
    insert_records(project.store, records, ["disc"])
    run_split = plan_run_split(project)
    assert len(run_split.train) == 80
    assert len(run_split.validation) == 20


def test_a_single_mosaic_is_split_with_a_gap(project, tmp_path):
    dataset = RelatedSet(tmp_path / "set")
    dataset.draw_tiles(columns=14, rows=12)
    dataset.add_to_project(project)
    run_split, (tiles,) = plan_run_split(project), dataset.groups
    splits = list(map(get_run_splits(project, run_split).get, tiles))
    assert 0.15 <= get_validation_fraction(run_split) <= 0.25
    for step in (1, 14):
        pairs = [
            {splits[index - step], splits[index]}
            for index in range(step, len(tiles))
            if index % 14 or step > 1
        ]
        assert {"train", "val"} not in pairs


def test_an_incrementally_labelled_clip_keeps_its_splits_and_its_fraction(project, tmp_path):
    dataset = RelatedSet(tmp_path / "set")
    dataset.draw_clip(120)
    records, before = dataset.records, {}
    for count in (8, 12, 16, 21, 28, 37, 50, 66, 90, 120):
        dataset.records = records[len(before) : count]
        dataset.add_to_project(project)
        assign_splits(project)
        after = get_stored_splits(project)
        assert all(after[path] == split for path, split in before.items() if split)
        assert check_splits(project) is None
        before = after
    assert 0.15 <= get_validation_fraction(plan_run_split(project)) <= 0.25


def test_frames_that_are_labelled_inside_a_validation_segment_join_it(project, tmp_path):
    dataset = RelatedSet(tmp_path / "set")
    dataset.draw_clip(120)
    records = dataset.records
    for dataset.records in (records[::3], records[1::3] + records[2::3]):
        dataset.add_to_project(project)
        assign_splits(project)
    assert 0.15 <= get_validation_fraction(plan_run_split(project)) <= 0.25
    assert check_splits(project) is None


def test_a_chain_of_stills_with_random_names_loses_few_images_to_its_gap(project, tmp_path):
    dataset = RelatedSet(tmp_path / "set")
    dataset.draw_clip(400, as_stills=True)
    for index, name in enumerate(np.random.default_rng(0).permutation(400)):
        record = dataset.records[index]
        path = record.file.path.rename(tmp_path / f"{name}.jpg")
        dataset.records[index] = replace(record, file=read_image_metadata(path))
    dataset.add_to_project(project)
    run_split = plan_run_split(project)
    assert 0.15 <= get_validation_fraction(run_split) <= 0.25
    assert len(run_split.train) + len(run_split.validation) >= 0.8 * 400


def test_a_validation_segment_avoids_the_empty_ends_of_a_clip(project, tmp_path):
    dataset = RelatedSet(tmp_path / "set")
    dataset.draw_clip(100)
    for index in (*range(17), *range(83, 100)):
        dataset.records[index] = replace(dataset.records[index], boxes=[])
    dataset.add_to_project(project)
    has_boxes = [
        bool(boxes) for _, boxes in project.store.iter_labels(plan_run_split(project).validation)
    ]
    assert np.mean(has_boxes) > 0.5


def test_one_group_validates_where_every_group_is_too_large(project, tmp_path):
    for sample in draw_dataset(tmp_path / "originals", 3, painters=[draw_disc]):
        paths = [
            shutil.copy(sample.path, tmp_path / f"{sample.path.stem}{suffix}.jpg")
            for suffix in "abcdef"
        ]
        fill_project(project, [replace(sample, path=path) for path in paths])
    assert len(plan_run_split(project).validation) == 6


def test_the_only_image_of_a_class_trains(project, tmp_path):
    fill_project(project, draw_shapes(tmp_path / "set", 20))
    rare_ids = fill_project(
        project, [Sample.of(write_blank_image(tmp_path / "emu.jpg"), [(1, 1, 9, 9)], [0])], ["emu"]
    )
    assert set(rare_ids) < set(plan_run_split(project).train)


def test_a_run_subsamples_a_densely_labelled_clip(project, tmp_path):
    dataset = RelatedSet(tmp_path / "set")
    dataset.draw_clip(600, interval_seconds=0.1)
    dataset.add_to_project(project)
    run_split = assert_valid_splits(project, dataset)
    train, validation = (
        [image.seconds for image in project.store.iter_images(ids)]
        for ids in (run_split.train, run_split.validation)
    )
    assert 80 <= len(train) <= 120
    assert (min(train), max(train)) == pytest.approx((0, 60), abs=0.6)
    assert min(abs(one - other) for one in train for other in validation) > 1.7
    assert "too like their neighbours" in run_split.notes[0]


def test_neighbouring_frames_share_a_split(project, shared):
    video = shared / "data/videos/car-detection.mp4"
    count = add_video(project, video, interval_seconds=1, skip_duplicates=False)
    assert add_video(project, video, interval_seconds=1, skip_duplicates=False) == 0
    project.store.apply_edit(edits.mark_labelled(project.store.get_image_ids()))
    assign_splits(project)
    splits = list(get_stored_splits(project).values())
    assert len(splits) == count
    assert 0.15 <= splits.count("val") / count <= 0.25
    assert 0.15 <= get_validation_fraction(plan_run_split(project)) <= 0.25
    assert {"train", "val"} not in map(set, pairwise(splits))


@pytest.mark.parametrize("kind", ["exact_copies", "resaved_copies", "roboflow_copies"])
def test_a_set_of_nothing_but_copies(project, tmp_path, kind):
    dataset = RelatedSet(tmp_path / "set")
    for _ in range(60):
        getattr(dataset, f"draw_{kind}")()
    dataset.add_to_project(project)
    assert_valid_splits(project, dataset)


def test_tiles_of_a_real_image_share_a_split(project, tmp_path, shared):
    source_paths = sorted((shared / "data/aquarium").rglob("*.jpg"))[::57][:10]
    groups = []
    for number, source_path in enumerate(source_paths):
        image = Image.open(source_path)
        tile_side = int(min(image.size) / 2.6)
        steps = [round(0.8 * tile_side * index) for index in range(3)]
        groups.append([])
        for top, left in ((top, left) for top in steps for left in steps):
            groups[-1].append(path := tmp_path / f"photo{number}_{left}_{top}.jpg")
            image.crop((left, top, left + tile_side, top + tile_side)).save(path)
    fill_project(
        project, [Sample.of(path, [(5, 5, 40, 40)], [0]) for group in groups for path in group]
    )
    assign_splits(project)
    splits = get_stored_splits(project)
    assert sorted("+".join({splits[path] for path in group}) for group in groups) == [
        *["train"] * 8,
        *["val"] * 2,
    ]


def test_copies_of_one_image_get_a_note_on_the_empty_validation(project, tmp_path):
    fill_project(
        project,
        [
            Sample.of(write_blank_image(tmp_path / f"{n}.jpg"), [(5, 5, 40, 40)], [0])
            for n in range(16)
        ],
    )
    run_split = plan_run_split(project)
    assert len(run_split.train) == 16
    assert run_split.validation == []
    assert "too closely related" in run_split.notes[0]
    with pytest.raises(InputError, match="too alike to be divided"):
        make_folds(project, run_split.train, 3)


def test_a_split_is_stable_and_holds_every_class(project, tmp_path):
    shapes = {"painters": [draw_disc, draw_square], "object_count_range": (1, 1)}
    samples = draw_dataset(tmp_path / "set", 60, class_weights=[1, 0], **shapes)
    rare = draw_dataset(tmp_path / "rare", 2, class_weights=[0, 1], seed=1, **shapes)
    fill_project(project, samples + rare)
    assign_splits(project)
    splits = get_stored_splits(project)
    assert list(splits.values()).count("val") == 12
    assert {splits[sample.path] for sample in rare} == {"train", "val"}

    fill_project(project, draw_shapes(tmp_path / "more", 20, seed=2))
    assign_splits(project)
    assert splits.items() <= get_stored_splits(project).items()
    with open_project(tmp_path / "twin", create=True) as other_project:
        fill_project(other_project, rare + samples)
        assign_splits(other_project)
        assert get_stored_splits(other_project) == splits


def test_too_few_images_are_not_validated(project, shapes):
    fill_project(project, shapes[1])
    run_split = plan_run_split(project)
    assert len(run_split.train) == 8
    assert run_split.validation == []
    assert "takes 15 labelled images" in run_split.notes[0]
    assert check_splits(project) is None


@pytest.mark.parametrize("only", Split)
def test_a_set_with_one_split_is_divided_per_run_until_reassigned(project, shapes, only):
    fill_project(project, shapes[0], split=only)
    run_split = plan_run_split(project)
    assert len(run_split.train) == 19
    assert len(run_split.validation) == 5
    assert run_split == plan_run_split(project)
    assert set(get_stored_splits(project).values()) == {only}
    assert "split is empty" in check_splits(project).message
    project.store.apply_edit(reassign_splits(project))
    assert project.store.get_image_ids(Selection(split=Split.VAL)) == run_split.validation
    assert check_splits(project) is None


def test_a_set_of_train_and_test_is_validated_on_test_as_it_grows(project, shapes):
    fill_project(project, shapes[0][:12], split=Split.TRAIN)
    test = fill_project(project, shapes[1], split=Split.TEST)
    fill_project(project, shapes[0][12:])
    assert len(plan_run_split(project).train) == 24
    assert plan_run_split(project).validation == test


def test_a_leaking_split_is_reported_and_reassignment_fixes_it(project, tmp_path):
    dataset = draw_mixture(tmp_path / "set", 60, seed=3)
    dataset.add_to_project(project)
    ids = project.store.get_image_ids()
    for split, selected_ids in ((Split.TRAIN, ids), (Split.VAL, ids[::5]), (Split.TEST, ids[1::7])):
        project.store.apply_edit(edits.move_to_split(selected_ids, split))
    before, problem = get_stored_splits(project), check_splits(project)
    reported = {image.path for image in project.store.iter_images(problem.image_ids)}
    for group in dataset.groups:
        if {"train", "val"} <= {before[path] for path in group}:
            assert set(group) <= reported
    assert "better than it is" in problem.message

    undo = project.store.apply_edit(reassign_splits(project)).inverse
    assert check_splits(project) is None
    assert 0.15 <= get_validation_fraction(plan_run_split(project)) <= 0.25
    project.store.apply_edit(undo)
    assert get_stored_splits(project) == before


def test_an_unreadable_image_never_validates(project, tmp_path):
    fill_project(project, draw_shapes(tmp_path / "set", 20))
    damaged = project.store.get_image(plan_run_split(project).validation[0])
    damaged.path.write_bytes(damaged.path.read_bytes()[:700])
    validation = plan_run_split(project).validation
    assert len(validation) == 4
    assert damaged.id not in validation


def test_images_get_no_split_while_their_files_are_missing(project, tmp_path):
    fill_project(project, draw_shapes(tmp_path / "set", 20))
    (tmp_path / "set").rename(tmp_path / "away")
    assign_splits(project)
    (tmp_path / "away").rename(tmp_path / "set")
    assign_splits(project)
    assert list(get_stored_splits(project).values()).count("val") == 4


def test_a_corrupt_cache_is_rebuilt(project, shapes):
    fill_project(project, shapes[0])
    expected = plan_run_split(project)
    (project.directory / CACHE_NAME).write_bytes(b"damaged" * 999)
    assert plan_run_split(project) == expected
    assert (project.directory / CACHE_NAME).stat().st_size > 24 * 2000


@pytest.mark.parametrize("one_clip", [False, True])
def test_folds_hold_each_image_out_once_and_apart_from_its_relatives(project, tmp_path, one_clip):
    dataset = draw_mixture(tmp_path / "set", 0 if one_clip else 60, seed=2)
    dataset.draw_clip(54 if one_clip else 6)
    dataset.add_to_project(project)
    ids, paths = project.store.get_image_ids(), list(get_stored_splits(project))
    folds = make_folds(project, ids, 3)
    assert sorted(index for fold in folds for index in fold.held_out) == list(range(len(ids)))
    neighbours = [pair for clip in dataset.clips for pair in pairwise(clip)]
    for fold in folds:
        assert len(fold.train) > len(ids) / 2
        train, held_out = (
            {paths[index] for index in indices} for indices in (fold.train, fold.held_out)
        )
        assert not any(
            train & set(group) and held_out & set(group) for group in dataset.groups + neighbours
        )
