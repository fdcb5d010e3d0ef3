"""The manual's examples run, and its tables match the program."""

import re
import shutil
import subprocess
import sys
from dataclasses import replace
from string import Formatter

import pytest
from PySide6.QtCore import QLocale

from app.cli.main import run_command
from app.cli.parser import make_parser
from app.services.system.diagnostics import QT_LIBRARIES
from app.ui.actions import ActionId
from app.ui.application import install_language
from resources.translations import update
from tests.support.projects import ROOT
from yolocore.inference.detector import Detector
from yolocore.language import tr, tr_n
from yolocore.weights.model_file import load_model, save_model


def read_document(name):
    return (ROOT / name).read_text("utf-8")


def run_examples(name, directory, preamble=""):
    code = "\n".join(re.findall(r"```python\n(.*?)```", read_document(name), re.DOTALL))
    script = f"import sys; sys.path.insert(0, {str(ROOT)!r})\n{preamble}\n{code}"
    return subprocess.check_output([sys.executable, "-c", script], cwd=directory, text=True)


def test_the_library_examples(shared, published_weights, tmp_path):
    shutil.copy(published_weights, tmp_path)
    for name in ("street", "one", "two", "three"):
        shutil.copy(shared / "data/coco/images/000000005001.jpg", tmp_path / f"{name}.jpg")
    output = run_examples("docs/library.md", tmp_path, "sys.modules['app'] = None")
    assert output.startswith("person 0.7")
    assert (tmp_path / "my-run/model.safetensors").exists()


def test_the_onnx_example_needs_neither_torch_nor_boxwright(shared, published_weights, tmp_path):
    shutil.copy(shared / "data/coco/images/000000005001.jpg", tmp_path / "photo.jpg")
    run_command(["export-model", str(published_weights), str(tmp_path / "model.onnx")])
    output = run_examples(
        "docs/detection.md", tmp_path, "sys.modules.update(torch=None, app=None, yolocore=None)"
    )
    name, score, *xyxy = output.splitlines()[0].split()
    assert name == "person"
    assert float(score) == pytest.approx(0.7, abs=0.1)
    assert list(map(float, xyxy)) == pytest.approx([83, 234, 188, 480], abs=8)


def test_the_onnx_example_applies_the_threshold_of_each_class(
    shapes, shapes_model, tmp_path, capsys
):
    model = load_model(shapes_model)
    one_pass = model.card.to_one_pass()
    detector = Detector.load(shapes_model, "cpu").one_pass()
    sample = next(
        sample for sample in shapes[1] if set(detector.detect_file(sample.path).classes) == {0, 1}
    )
    shutil.copy(sample.path, tmp_path / "photo.jpg")
    for thresholds, expected_names in (((0.3, 0.999), {"disc"}), ((0.999, 0.3), {"square"})):
        calibration = replace(one_pass.calibration, class_confidences=thresholds)
        model_path = tmp_path / "model.safetensors"
        save_model(model_path, replace(model, card=one_pass.with_calibration(calibration)))
        assert run_command(["export-model", str(model_path), str(tmp_path / "model.onnx")]) == 0
        assert "class_confidences" in capsys.readouterr().err
        names = [
            line.split()[0] for line in run_examples("docs/detection.md", tmp_path).splitlines()
        ]
        assert set(names) == expected_names
        assert len(names) == len(Detector.load(model_path, "cpu").detect_file(sample.path))


def test_every_key_and_option_is_in_the_manual():
    assert [
        act
        for act in ActionId
        if act.value.keys
        and f"| {act.value.text.rstrip('…')} | "
        f"{act.value.key_range_text or ', '.join(act.value.keys)} |"
        not in read_document("docs/keys.md")
    ] == []
    commands = make_parser()._subparsers._group_actions[0].choices
    words = {
        *commands,
        *(
            action.option_strings[0]
            for parser in commands.values()
            for action in parser._actions[1:]
            if action.option_strings
        ),
    }
    assert [word for word in words if word not in read_document("docs/command-line.md")] == []
    assert [
        name
        for name in QT_LIBRARIES.split()
        if name not in read_document("docs/installing.md") or name not in read_document(".ci/run")
    ] == []


def test_relative_links_resolve():
    for file in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for target in re.findall(r"\]\((?!http)([^)#]+)", file.read_text("utf-8")):
            assert (file.parent / target).exists(), (file, target)


def test_chinese_is_complete_compiled_and_follows_the_system(qapp):
    def parse_fields(text):
        return {part[1:] for part in Formatter().parse(text) if part[1]}

    forms, system_locale = (
        update.read_catalogue(update.CATALOGUE_DIRECTORY / "boxwright_zh_CN.ts"),
        QLocale(),
    )
    catalogue = {
        text: "".join(plural_forms) for text, plural_forms in forms.items()
    }  # Chinese has one form
    assert [
        text
        for text in update.collect_source_texts()
        if not catalogue.get(text) or parse_fields(text) != parse_fields(catalogue[text])
    ] == []
    QLocale.setDefault(QLocale("zh_CN"))
    try:
        install_language(qapp, "system")
        assert {text: tr(text) for text in catalogue} == catalogue
        assert tr_n("{count:,} box", "{count:,} boxes", 1) == "1 个框"
    finally:
        QLocale.setDefault(system_locale)
        install_language(qapp, "en")
    assert tr("Train") == "Train"
    assert [tr_n("{count:,} box", "{count:,} boxes", n) for n in (1, 2)] == ["1 box", "2 boxes"]
