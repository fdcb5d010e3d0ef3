"""The subprocess of `test_fuzz`. It prints the counts of accepted and rejected inputs."""

import random
import re
import resource
import shutil
import signal
import sys
import zipfile
from pathlib import Path

from app.domain.errors import describe_error
from app.services.exchange.dataset_export import WRITERS, export_project
from app.services.exchange.dataset_import import preview_import
from app.services.project.projects import open_project
from tests.app.formats.samples import ONE_CAT
from tests.app.formats.support import write_dataset_files
from tests.support.projects import fill_project
from tests.support.synthetic_images import draw_shapes
from yolocore.weights.model_file import load_model, save_model

SAMPLES = ONE_CAT | {
    "mot": {"gt/gt.txt": "1,1,10,20,40,40,1,1,1\n", "gt/labels.txt": "cat\n", "img1/1.jpg": None},
    "visdrone": {"a.txt": "10,20,40,40,1,4,0,1\n" * 2},
    "wider": {"gt.txt": "a.jpg\n1\n10 20 40 40 0 0 0 0 0 0\n"},
    "yolo with an angle": {"a.txt": "0 .5 .5 .2 .2 30\n" * 2},
    "yolo with points": {"a.txt": "0 .5 .5 .2 .2 .5 .5 2\n" * 2},
}
MUTATION_TOKENS = [
    b"-1",
    b"1e999",
    b"nan",
    b"9" * 400,
    b"null",
    b"[]",
    b"{}",
    b'""',
    b"\x00",
    b"\xff\xfe",
    b"../..",
    b"[" * 5000,
    b"&a",
    b"\n",
    b'"',
    b"1e308",
]


def mutate_content(content, rng):
    for _ in range(rng.randint(1, 3)):
        tokens = list(re.finditer(rb"[\w.]+", content[:200_000])) or [re.match(b"", b"")]
        start, end = rng.choice(tokens).span()
        other_token = rng.choice(tokens)[0]
        replacement = rng.choice(
            [rng.choice(MUTATION_TOKENS), other_token, b"", rng.randbytes(end - start), None]
        )
        content = (
            content[:start]
            if replacement is None
            else content[:start] + replacement + content[end:]
        )
    return content


def generate_label_cases(directory, weights, rng, round_count):
    project = open_project(directory / "project", create=True)
    fill_project(project, draw_shapes(directory / "images", 2))
    for name in WRITERS:
        export_project(project, directory / name, name)
    for name, files in SAMPLES.items():
        write_dataset_files(directory / name, {"a.jpg": None, **files})
    for name in (*WRITERS, *SAMPLES):
        files = sorted(path for path in (directory / name).rglob("*.*") if path.suffix != ".jpg")
        for _ in range(round_count if name in WRITERS else round_count // 4):
            original = (file := rng.choice(files)).read_bytes()
            file.write_bytes(mutate_content(original, rng))
            yield lambda name=name: preview_import(project, directory / name)
            file.write_bytes(original)
    original = Path(shutil.make_archive(directory / "set", "zip", directory / "yolo")).read_bytes()
    for _ in range(round_count):
        (directory / "set.zip").write_bytes(mutate_content(original, rng))
        yield lambda: preview_import(project, directory / "set.zip").discard()


def generate_weight_cases(directory, weights, rng, round_count):
    save_model(model_path := directory / "model.safetensors", load_model(weights))
    original = model_path.read_bytes()
    with zipfile.ZipFile(weights) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    for _ in range(round_count):
        model_path.write_bytes(mutate_content(original[:3000], rng) + original[3000:])
        yield lambda: load_model(model_path)
        pickled = bytearray(entries["archive/data.pkl"])
        for _ in range(rng.randint(1, 3)):
            pickled[rng.randrange(len(pickled))] = rng.randrange(256)
        with zipfile.ZipFile(directory / "model.pt", "w") as archive:
            for name, content in (entries | {"archive/data.pkl": pickled}).items():
                archive.writestr(name, content)
        yield lambda: load_model(directory / "model.pt")


if __name__ == "__main__":
    target, work_directory, weights, rounds = sys.argv[1:]
    resource.setrlimit(resource.RLIMIT_DATA, (2 * 2**30,) * 2)
    generate_cases, counts = (
        {"labels": generate_label_cases, "weights": generate_weight_cases}[target],
        [0, 0],
    )
    for run_case in generate_cases(
        Path(work_directory), Path(weights), random.Random(0), int(rounds)
    ):
        signal.alarm(20)
        try:
            run_case()
            counts[0] += 1
        except Exception as error:
            if isinstance(error, MemoryError) or not describe_error(error):
                raise
            counts[1] += 1
    print(*counts)
