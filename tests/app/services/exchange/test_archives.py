import zipfile

import pytest

from tests.app.formats.support import CAT, CAT_ROW, import_source, make_coco, write_dataset_files
from tests.support.projects import read_labels
from yolocore.errors import InputError


def write_zip(tmp_path, files, encoding=None):
    """Write `files` to a zip. With `encoding`, names use it and are unflagged, as on Windows."""
    directory = write_dataset_files(
        tmp_path / "files", {f"{n}{name[-4:]}": c for n, (name, c) in enumerate(files.items())}
    )
    placeholders = (
        {name: f"{n}".ljust(len(name.encode(encoding)), "~") for n, name in enumerate(files)}
        if encoding
        else {}
    )
    with zipfile.ZipFile(path := tmp_path / "set.zip", "w") as archive:
        for n, name in enumerate(files):
            archive.write(directory / f"{n}{name[-4:]}", placeholders.get(name, name))
    for name, placeholder in placeholders.items():
        path.write_bytes(path.read_bytes().replace(placeholder.encode(), name.encode(encoding)))
    return path


def test_names_that_differ_only_by_case_keep_their_own_labels(project, tmp_path):
    files = {"a.jpg": None, "A.jpg": None, "A.txt": CAT_ROW, "a.txt": "", "classes.txt": "cat"}
    assert import_source(project, write_zip(tmp_path, files)).problems == []
    assert read_labels(project) == {"a.jpg": [], "A (2).jpg": [CAT]}


def test_a_name_that_windows_forbids_is_still_found(project, tmp_path):
    files = {"12:30.jpg": None, "l.json": make_coco({"12:30.jpg": [[10, 20, 40, 40]]})}
    import_source(project, write_zip(tmp_path, files))
    assert read_labels(project) == {"12_30.jpg": [CAT]}


@pytest.mark.parametrize(("name", "encoding"), [("砖块.jpg", "gbk"), ("表.jpg", "cp932")])
def test_names_in_a_legacy_encoding_need_the_option(project, tmp_path, name, encoding):
    files = {name: None, "labels.json": make_coco({name: [[10, 20, 40, 40]]})}
    archive = write_zip(tmp_path, files, encoding)
    with pytest.raises(InputError, match=r"set.zip are not UTF-8.*--zip-encoding"):
        import_source(project, archive)
    import_source(project, archive, zip_encoding=encoding)
    assert read_labels(project) == {name: [CAT]}
    assert len(list(project.directory.glob("imported/*"))) == 1


def test_an_unknown_encoding_is_rejected(project, tmp_path):
    archive = write_zip(tmp_path, {"砖块.jpg": None}, "gbk")
    with pytest.raises(InputError, match="unknown encoding: klingon"):
        import_source(project, archive, zip_encoding="klingon")
    import_source(project, archive, zip_encoding="gbk")
    assert list(read_labels(project)) == ["砖块.jpg"]


def test_utf_8_names_need_no_flag(project, tmp_path):
    import_source(project, write_zip(tmp_path, {"砖块.jpg": None}, "utf-8"))
    assert list(read_labels(project)) == ["砖块.jpg"]


def test_a_zip_from_chinese_windows(project, shared):
    archive = shared / "cases/zip-from-chinese-windows/data/set.zip"
    with pytest.raises(InputError, match="not UTF-8"):
        import_source(project, archive)
    import_source(project, archive, zip_encoding="gbk")
    assert read_labels(project) == {"砖块.png": [("brick", 20, 30, 80, 70)]}
