import math
from datetime import datetime, timedelta

import numpy as np
import openpyxl
import pytest

from app.domain.measurement import Grouping, ImageRegion, Length, MeasureSettings, parse_duration
from app.services.analysis.camera_events import find_events
from app.services.analysis.grouping import iter_name_parts
from app.services.analysis.image_regions import _contains_points
from app.services.analysis.measurements import Quantity, measure_objects, summarize_groups
from app.services.analysis.objects import read_objects
from tests.support.batches import make_cached_batch, make_result, summarize_batch
from yolocore.boxes import Detections
from yolocore.errors import InputError
from yolocore.tracking.counting import Region


def make_discs(*discs):
    """Return detections of class 0 from (x, y, diameter) triples, in an image of 64×48."""
    x, y, radius = np.reshape(discs, (-1, 3)).T * [[1], [1], [0.5]]
    xyxy = np.column_stack([x - radius, y - radius, x + radius, y + radius])
    return Detections(xyxy, np.full(len(x), 0.9), np.zeros(len(x), int))


def make_rectangle(name, x1, y1, x2, y2, **fields):
    return ImageRegion(name, ((x1, y1), (x2, y1), (x2, y2), (x1, y2)), **fields)


@pytest.fixture
def measure(tmp_path):
    def measure_results(results, **settings):
        objects = read_objects(summarize_batch(make_cached_batch(tmp_path / "images", results)))
        return measure_objects(objects, MeasureSettings(**settings))

    return measure_results


def test_an_object_on_the_edge_is_counted_but_not_sized(measure):
    results = {"a.png": make_discs((20, 20, 10), (40, 20, 20), (3, 20, 6)), "b.png": make_discs()}
    measurements = measure(results, pixel_size=Length(0.5, "um"))
    assert measurements.compute_statistics(0, Quantity.COUNT).means.tolist() == [1.5]
    sizes = measurements.compute_statistics(0, Quantity.DIAMETER)
    assert sizes.image_counts.tolist() == [1]
    assert sizes.means == pytest.approx([7.5])
    assert measurements.sizes["area"][0] == pytest.approx(math.pi * 2.5**2)
    assert measurements.compute_histogram(0, Quantity.DIAMETER)[1].sum() == 2
    filtered = measure_objects(measurements.table, MeasureSettings(min_diameter=8, max_diameter=15))
    assert filtered.is_included.tolist() == [True, False, False]


def test_regions_include_and_exclude_objects_and_area(measure):
    discs = make_discs((10, 10, 4), (10, 40, 4), (20, 20, 4), (50, 10, 4))
    regions = (
        make_rectangle("left", 0, 0, 64, 96, size_wh=(128, 96)),
        make_rectangle("strip", -9, 36, 99, 99, is_excluded=True),
        make_rectangle("blot", 16, 16, 24, 24, is_excluded=True, image="b.png"),
    )
    measurements = measure(
        {"a.png": discs, "b.png": discs}, regions=regions, pixel_size=Length(1, "mm")
    )
    (members,) = measurements.members
    assert measurements.compute_image_values(0, Quantity.COUNT).tolist() == [2, 1]
    assert members.pixel_areas == pytest.approx([32 * 36, 32 * 36 - 64], rel=0.002)
    densities, unit = measurements.compute_densities(members)
    assert unit == "cm²"
    assert densities[0] == pytest.approx(3 / 22.4, rel=0.002)


def test_the_grid_lookup_equals_the_exact_test():
    rng = np.random.default_rng(0)
    for _ in range(20):
        vertices = tuple(map(tuple, rng.uniform(0, 1000, (rng.integers(3, 9), 2))))
        points = rng.uniform(-200, 1200, (5000, 2))
        expected = Region(vertices).contains(points)
        assert np.array_equal(_contains_points(ImageRegion("", vertices), points), expected)


@pytest.mark.parametrize("image_count", [4, 12, 50])
@pytest.mark.parametrize("dispersion", [3, 100])
def test_the_interval_covers_the_true_mean(image_count, dispersion):
    rng, mean = np.random.default_rng(0), 12
    values = rng.negative_binomial(dispersion, dispersion / (dispersion + mean), 4000 * image_count)
    statistics = summarize_groups(values, np.arange(len(values)) % 4000, 4000)
    assert 0.92 < np.mean((statistics.lows <= mean) & (mean <= statistics.highs)) < 0.97


def test_a_part_of_the_name_picks_the_groups(measure):
    results = dict.fromkeys(["day1_control3.png", "day1_drug12.png", "plain.png"], make_discs())
    pattern = dict(iter_name_parts("day1_control3.png"))["control"]
    groups = measure(results, grouping=Grouping(pattern)).groups
    assert groups.names == ["control", "drug", "(no group)"]
    assert groups.ungrouped_count == 1


@pytest.mark.parametrize("form", ["csv", "semicolons", "utf-16", "xlsx"])
def test_a_table_is_joined_as_people_save_it(measure, tmp_path, form):
    rows = [
        ["Trial 4"],
        ["Dose, mg", "File"],
        ["é", "A"],
        [],
        [10, r"C:\photos\x\b.png "],
        [2, "y/b.png"],
    ]
    path = tmp_path / f"groups.{form}"
    if form == "xlsx":
        workbook = openpyxl.Workbook()
        for row in rows:
            workbook.active.append(row)
        workbook.save(path)
    else:
        delimiter = {"csv": ",", "semicolons": ";", "utf-16": "\t"}[form]
        text = ("\r" if form == "csv" else "\r\n").join(
            delimiter.join(f'"{cell}"' for cell in row) for row in rows
        )
        path.write_bytes(text.encode("utf-16" if form == "utf-16" else "utf-8-sig"))
    results = dict.fromkeys(["a.png", "x/b.png", "y/b.png"], make_discs())
    groups = measure(results, grouping=Grouping(table_path=str(path))).groups
    assert [groups.names[index] for index in groups.indices] == ["é", "10", "2"]


def test_merged_cells_of_the_active_sheet_are_read(measure, tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["a.png", "old"])
    workbook.active = sheet = workbook.create_sheet()
    for row in (["file", "group"], ["a.png", "new"], ["b.png"]):
        sheet.append(row)
    sheet.merge_cells("B2:B3")
    workbook.save(path := tmp_path / "groups.xlsx")
    results = dict.fromkeys(["a.png", "b.png"], make_discs())
    assert measure(results, grouping=Grouping(table_path=str(path))).groups.names == ["new"]


def test_an_ambiguous_table_is_refused(measure, tmp_path):
    (path := tmp_path / "groups.csv").write_text("file,group\na.png,one\na.png,two\n")
    with pytest.raises(InputError, match="several groups: one, two"):
        measure({"a.png": make_discs()}, grouping=Grouping(table_path=str(path)))


def test_events_are_separate_by_camera_and_by_gap(measure):
    start = datetime(2026, 5, 3, 22, 50)
    counts = {("east", 0): 1, ("east", 30): 3, ("east", 45): 0, ("east", 61): 2, ("west", 62): 1}
    results = {
        f"{camera}/DCIM/{100 + minutes // 20}RECNX/{99 - minutes}.png": make_result(
            make_discs(*[(20, 20, 4)] * count), start + timedelta(minutes=minutes)
        )
        for (camera, minutes), count in counts.items()
    }
    measurements = measure(results)
    events = find_events(measurements, 0)
    assert events.groups.tolist() == [0, 0, 1]
    assert events.max_counts.tolist() == [3, 2, 1]
    assert events.count_by_hour()[22:].tolist() == [1, 2]
    assert len(find_events(measurements, 1).groups) == 0
    longer = measure_objects(measurements.table, MeasureSettings(event_gap_seconds=3600))
    assert find_events(longer, 0).image_counts.tolist() == [3, 1]


def test_lengths_and_durations_are_parsed_or_refused():
    assert Length.from_text(" 0,5 µm") == Length.from_text("5e-1um") == (0.5, "um")
    assert parse_duration("1.5h") == 5400
    for text in ("0.5", "0um", "-1mm", "1,000 um", "3 in", "nan m"):
        with pytest.raises(InputError, match="not a length"):
            Length.from_text(text)
    with pytest.raises(InputError, match="not a duration"):
        parse_duration("15m")
