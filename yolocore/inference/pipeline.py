"""The loop that decodes files, groups them into batches, and skips the unreadable ones."""

import itertools
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing

from yolocore.errors import InputError
from yolocore.inference.predictor import DecodedImage
from yolocore.threads import MAX_THREADS, map_ahead

type _Decoded[Item] = tuple[Item, DecodedImage | InputError]


def run_pipeline[Item, Output](
    items: Iterable[Item],
    read: Callable[[Item], DecodedImage],
    predict: Callable[[Sequence[DecodedImage]], Sequence[Output]],
    batch_size: int,
    on_unreadable: Callable[[Item, InputError], object] | None = None,
    *,
    concurrent: bool = False,
) -> Generator[tuple[Item, tuple[int, int], Output], None, None]:
    """Yield each readable item with its image's size and its output of `predict`, in order.

    An item for which `read` raises `InputError` goes to `on_unreadable`, or raises if that is None.
    `predict` runs on the calling thread, or on two worker threads if `concurrent`.
    """

    def decode(item: Item) -> _Decoded[Item]:
        try:
            return item, read(item)
        except InputError as error:
            return item, error

    def process(
        batch: Sequence[_Decoded[Item]],
    ) -> tuple[Sequence[_Decoded[Item]], Sequence[Output]]:
        images = [image for _, image in batch if not isinstance(image, InputError)]
        return batch, predict(images) if images else ()

    decoded = map_ahead(decode, items, min(max(2, batch_size), MAX_THREADS))
    batches = itertools.batched(decoded, batch_size)
    processed = map_ahead(process, batches) if concurrent else (process(b) for b in batches)
    with closing(decoded), closing(processed):
        for batch, outputs in processed:
            remaining_outputs = iter(outputs)
            for item, image in batch:
                if not isinstance(image, InputError):
                    yield item, image.size_wh, next(remaining_outputs)
                elif on_unreadable:
                    on_unreadable(item, image)
                else:
                    raise image
