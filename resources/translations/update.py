"""Update the catalogues from the source, and compile them.

Run `python -m resources.translations.update`, translate the new texts in Qt Linguist, and run it
again. Qt's lupdate would use each text's class as its context, whereas `tr` has a single context.
"""

import ast
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

import jinja2
from jinja2 import nodes

CATALOGUE_DIRECTORY = Path(__file__).parent
# Progress stages, edits' titles and backups' reasons are shown through `tr` too.
_TAKE_TEXT = {
    "tr",
    "tr_noop",
    "iterate",
    "report",
    "on_report",
    "Edit",
    "create_backup",
    "make_backup",
    "make_backup_path",
}


def collect_source_texts() -> dict[str, bool]:
    """Map every translatable text to whether it has plural forms, keyed by the English plural."""
    files = (
        file
        for package in ("app", "yolocore")
        for file in sorted((CATALOGUE_DIRECTORY.parents[1] / package).rglob("*.py"))
    )
    texts = dict(text for file in files for text in _extract_texts(file))
    for template in sorted(CATALOGUE_DIRECTORY.parent.glob("templates/*.html")):
        tree = jinja2.Environment().parse(template.read_text("utf-8"))
        calls = (
            call for call in tree.find_all(nodes.Call) if call.node == nodes.Name("tr", "load")
        )
        texts |= {call.args[0].as_const(): False for call in calls}
    return texts


def _extract_texts(file: Path) -> Iterator[tuple[str, bool]]:
    for node in ast.walk(ast.parse(file.read_bytes())):
        if not isinstance(node, ast.Call):
            continue
        name = ast.unparse(node.func).rpartition(".")[2]
        arguments = node.args[1:2] if name == "tr_n" else node.args * (name in _TAKE_TEXT)
        for argument in arguments:
            if (
                isinstance(argument, ast.Constant)
                and isinstance(argument.value, str)
                and argument.value
            ):
                yield argument.value, name == "tr_n"


def read_catalogue(path: Path) -> dict[str, list[str]]:
    """Map each source text in `path` to its translation's plural forms. Most have one form."""
    return {
        message.findtext("source", ""): [
            form.text
            for form in message.findall("translation/numerusform") or message.findall("translation")
            if form.text
        ]
        for message in ElementTree.parse(path).iter("message")
    }


def write_catalogue(path: Path, translations: dict[str, list[str]]) -> None:
    root = ElementTree.Element("TS", version="2.1", language=path.stem.partition("_")[2])
    context = ElementTree.SubElement(root, "context")
    ElementTree.SubElement(context, "name").text = "Boxwright"
    for text, has_plurals in collect_source_texts().items():
        message = ElementTree.SubElement(
            context, "message", {"numerus": "yes"} if has_plurals else {}
        )
        ElementTree.SubElement(message, "source").text = text
        forms = translations.get(text, [])
        state = {} if forms else {"type": "unfinished"}
        translation = ElementTree.SubElement(message, "translation", state)
        for form in forms:
            element = (
                ElementTree.SubElement(translation, "numerusform") if has_plurals else translation
            )
            element.text = form
    ElementTree.indent(root, level=0, space="")
    path.write_bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True) + b"\n")


if __name__ == "__main__":
    for catalogue in CATALOGUE_DIRECTORY.glob("*.ts"):
        write_catalogue(catalogue, read_catalogue(catalogue))
        subprocess.run([Path(sys.executable).with_name("pyside6-lrelease"), catalogue], check=True)
