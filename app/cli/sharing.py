"""The `pack` and `merge` commands."""

from argparse import Namespace

from app.cli.console import Console
from app.services.project.projects import is_project, open_project
from app.services.sharing.merge_edit import ConflictResolution, prepare_merge
from app.services.sharing.merge_journal import finish_merge
from app.services.sharing.merge_plan import plan_merge
from app.services.sharing.packs import open_project_copy, pack_project, unpack_project
from yolocore.errors import InputError
from yolocore.language import tr_n


def run_pack(options: Namespace, console: Console) -> None:
    with open_project(options.project, edit=False) as project:
        report = pack_project(project, options.out, console.progress)
    console.print_message("\n".join(map(str, report.problems)))
    record = {"file": str(options.out), **vars(report)}
    console.print_result(
        record | {"problems": [problem.as_record() for problem in report.problems]},
        str(options.out),
    )


def run_merge(options: Namespace, console: Console) -> None:
    if options.other.is_file() and not is_project(options.project):
        unpack_project(options.other, options.project, console.progress)
        with open_project(options.project) as project:
            added_count = len(project.store.get_image_ids())
        record = {"merged": True, "added": added_count, "changed": 0, "removed": 0}
        console.print_result(
            record | {"conflicts": [], "problems": []}, f"Unpacked {options.project}."
        )
        return
    with (
        open_project(options.project) as project,
        open_project_copy(options.other, project, console.progress) as other_project,
    ):
        plan = plan_merge(project, other_project, console.progress)
        is_resolved = bool(options.prefer or not plan.conflicts)
        if is_resolved:
            resolutions = {
                conflict.id: ConflictResolution(options.prefer) for conflict in plan.conflicts
            }
            try:
                project.store.apply_edit(
                    prepare_merge(project, plan, resolutions, console.progress)
                )
            finally:
                finish_merge(project.store)
    conflicts, counts = (
        [str(conflict.image.path) for conflict in plan.conflicts],
        plan.count_changes(),
    )
    conflict_text = tr_n(
        "Both sides changed {count:,} image", "Both sides changed {count:,} images", len(conflicts)
    )
    console.print_message("\n".join(map(str, plan.problems)))
    lines = plan.describe_changes() + [f"{conflict_text}, and {options.prefer} won."] * bool(
        conflicts
    )
    console.print_result(
        {"merged": is_resolved, "conflicts": conflicts}
        | {kind: counts[kind] for kind in ("added", "changed", "removed")}
        | {"problems": [problem.as_record() for problem in plan.problems]},
        ("\n".join(lines) or "There was nothing new to merge.") if is_resolved else None,
    )
    if not is_resolved:
        advice = (
            "Nothing was merged. Add --prefer ours or --prefer theirs, or choose for each image "
            "in the window."
        )
        raise InputError("\n".join([f"{conflict_text}:", *conflicts, advice]))
