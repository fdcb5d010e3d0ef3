"""Match another project's images to ours."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from app.domain.labels import ProjectImage
from app.domain.progress import Progress
from app.services.datasets.image_files import get_content_key, is_same_image
from app.services.sharing.merge_base import IdPair


def filter_image_pairs(
    pairs: Sequence[IdPair], ours: Mapping[int, ProjectImage], theirs: Mapping[int, ProjectImage]
) -> list[IdPair]:
    """Return the distinct `pairs`, newest first. A file that was replaced is another image."""
    return [
        pair
        for pair in dict.fromkeys(reversed(pairs))
        if pair.ours not in ours
        or pair.theirs not in theirs
        or get_content_key(ours[pair.ours]) == get_content_key(theirs[pair.theirs])
    ]


def match_images(
    ours: Mapping[int, ProjectImage],
    present_ids: Collection[int],
    theirs: Mapping[int, ProjectImage],
    history_pairs: Sequence[IdPair],
    project_directory: Path,
    progress: Progress,
) -> dict[int, int]:
    """Map each id of `theirs` to an id of `ours`, or else to its own negative.

    Images match by `history_pairs`, and then by content. Among identical files, an equal file name
    has precedence. A removed image matches by content only if it has a file, or a path in
    `project_directory`, where the merge can restore the file.
    """

    def is_candidate(image: ProjectImage) -> bool:
        path = image.path
        return image.id in present_ids or path.is_relative_to(project_directory) or path.is_file()

    pairs, matched_ids = dict[int, int](), set[int]()
    for our_id, their_id in sorted(history_pairs, key=lambda pair: pair.ours not in present_ids):
        is_available = our_id in ours and our_id not in matched_ids
        if is_available and their_id in theirs and their_id not in pairs:
            pairs[their_id] = our_id
            matched_ids.add(our_id)
    unmatched = [image for image in theirs.values() if image.id not in pairs]
    candidates_by_key = defaultdict(list)
    for image in sorted(ours.values(), key=lambda our_image: our_image.id not in present_ids):
        if image.id not in matched_ids and is_candidate(image):
            candidates_by_key[get_content_key(image)].append(image)
    for require_same_name in (True, False):
        remaining = [image for image in unmatched if image.id not in pairs]
        for image in progress.iterate("Comparing", remaining):
            for candidate in (candidates := candidates_by_key[get_content_key(image)]):
                is_eligible = not require_same_name or candidate.path.name == image.path.name
                if is_eligible and is_same_image(candidate, image):
                    pairs[image.id] = candidate.id
                    candidates.remove(candidate)
                    break
    return pairs | {image.id: -image.id for image in unmatched if image.id not in pairs}


def assign_base_keys(
    history_pairs: Sequence[IdPair], image_keys: Mapping[int, int], present_ids: Collection[int]
) -> dict[IdPair, int]:
    """Map each of `history_pairs` that still stands for one image to that image's key.

    `image_keys` is the result of `match_images`, and `present_ids` are our images.
    """
    keys = {}
    for pair in history_pairs:
        key = image_keys.get(pair.theirs, pair.ours)
        if key == pair.ours or (key < 0 and pair.ours not in present_ids):
            keys[pair] = key
    return keys
