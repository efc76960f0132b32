"""Times cuDF's `encode` on the text cases, with the rows on the card. Needs pylibcudf, RMM, CuPy and pyarrow."""

from __future__ import annotations

from typing import Any

from cudf_peer import Cudf
from harness import Array, draw_groups, import_or_skip, random_bits, report, rows_to_run, time_runs

# How the groups are drawn and from how many, and the fewest and most bytes of a text.
CASES = [
    *(("uniform", groups, 12, 12) for groups in (100, 10**4, 10**6, 10**7, 10**8)),
    ("distinct", 10**9, 12, 12),
    ("zipf", 10**7, 12, 12),
    ("uniform", 9, 1, 1),
    *(("uniform", 10**6, size, size) for size in (7, 32, 200)),
    ("uniform", 10**6, 1, 200),
]
FULL_SIZE_BYTES = 16
MOST_DIGITS = 10


def as_text(xp: Any, numbers: Array, fewest: int, most: int) -> Any:
    """Each number in decimal, with zeros in front to make up its length, as an Arrow array."""
    digits = 1 + sum(numbers >= 10**place for place in range(1, MOST_DIGITS))
    ends = xp.cumsum(xp.maximum(digits, fewest + numbers % (most - fewest + 1)))
    text = xp.full(int(ends[-1]), ord("0"), xp.uint8)
    for place in range(MOST_DIGITS):
        has_place = digits > place
        text[ends[has_place] - 1 - place] = numbers[has_place] // 10**place % 10 + ord("0")
    offsets, arrow = xp.pad(ends, (1, 0)).astype(xp.int32), import_or_skip("pyarrow")
    return arrow.StringArray.from_buffers(len(numbers), arrow.py_buffer(offsets.get()), arrow.py_buffer(text.get()))


def count_wrong(xp: Any, numbers: Array, ids: Array, keys: int) -> int:
    """Counts the rows whose id is not their group's, and the ids that are too many or too few."""
    by_group = xp.full(int(numbers.max()) + 1, -1, xp.int32)
    by_group[numbers] = ids
    groups = int(xp.count_nonzero(by_group >= 0))
    return int(xp.count_nonzero(by_group[numbers] != ids)) + abs(keys - groups) + abs(len(xp.unique(ids)) - groups)


def measure(peer: Cudf, size: int, case: tuple[str, int, int, int]) -> None:
    xp, (draw, groups, fewest, most) = peer.arrays, case
    rows = size * FULL_SIZE_BYTES // max((fewest + most) // 2, FULL_SIZE_BYTES)
    groups = min(groups, rows)
    numbers = draw_groups(xp, (random_bits(xp, rows) >> xp.uint64(32)).astype(xp.int64), draw, groups)
    table = peer.plc.Table.from_arrow(import_or_skip("pyarrow").table({"key": as_text(xp, numbers, fewest, most)}))

    def run() -> None:
        peer.result = None
        peer.result = peer.plc.transform.encode(table)
        peer.wait()

    times = time_runs(run)
    keys, ids = peer.result
    wrong = count_wrong(xp, numbers, peer.as_array(ids, xp.int32), keys.num_rows())
    at = {"bytes": str(most) if fewest == most else f"{fewest} to {most}", "draw": draw, "groups": groups}
    line = {"operation": "number", "at": at, "rows": rows, "contender": peer.name}
    report(line, times, wrong, {"keys": keys.num_rows(), "version": peer.version})


if __name__ == "__main__":
    row_count = rows_to_run(__doc__)
    cudf = Cudf(row_count)
    for each in CASES:
        measure(cudf, row_count, each)
