"""Copy another project's image files into ours."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from app.domain.file_names import sanitize_name
from app.domain.progress import Progress
from app.services.project.projects import Project
from app.services.sharing.merge_journal import finish_merge, write_merge_journal
from app.services.sharing.merge_plan import ImageChange, MergePlan
from app.storage.snapshots import insert_hidden_images
from yolocore.files import replace_atomically


def copy_images(
    project: Project, plan: MergePlan, arriving: Sequence[ImageChange], progress: Progress
) -> dict[int, int]:
    """Give the `arriving` images a row and a file, and return their ids by key.

    New rows are marked as removed. An image whose file they lack gets only a row, and a later merge
    restores the file, as this one does for `plan.missing_files`.
    """
    new_keys = [change.id for change in arriving if change.id < 0]
    paths = _assign_paths(project, plan, new_keys)
    paths |= {
        change.id: path
        for change in arriving
        if change.id > 0
        and (path := change.image.path).is_relative_to(project.directory)
        and not path.exists()
    }
    paths |= {image.id: image.path for image in plan.missing_files}
    write_merge_journal(project.store, paths.values())
    try:
        for key, path in progress.iterate("Copying", paths.items()):
            # Even with no file, or the directory would not be found once the project has moved.
            path.parent.mkdir(parents=True, exist_ok=True)
            if (source := plan.their_images[key].path).is_file():
                with replace_atomically(path) as temporary_path:
                    shutil.copy2(source, temporary_path)
        rows = {paths[key]: plan.their_details[key] for key in new_keys}
        new_ids = insert_hidden_images(project.store, rows)
    except BaseException:
        finish_merge(project.store)
        raise
    ids = {change.id: change.id for change in arriving}
    return ids | dict(zip(new_keys, new_ids, strict=True))


def _assign_paths(project: Project, plan: MergePlan, keys: Sequence[int]) -> dict[int, Path]:
    """Return a path for each of `keys` that no file has, nor any image whose file is missing."""
    used_paths, paths = {str(path).casefold() for path in project.store.get_file_ids()}, {}
    for key in keys:
        source = plan.their_images[key].path
        directory = project.directory / "merged" / sanitize_name(source.parent.name)
        path, number = directory / source.name, 1
        while str(path).casefold() in used_paths or path.exists():
            number += 1
            path = directory / f"{source.stem} {number}{source.suffix}"
        used_paths.add(str(path).casefold())
        paths[key] = path
    return paths
