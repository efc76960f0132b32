"""The ten sum cases for a peer in Python: their rows, and the check of an answer."""

from __future__ import annotations

from typing import Any, Protocol

from harness import Array, draw_groups, random_bits, report, time_runs

CASES = [
    *(("uniform", groups) for groups in (4, 100, 2000, 10**4, 10**5, 10**6, 10**7, 10**8)),
    *(("zipf", groups) for groups in (10**5, 10**7)),
]
SCATTER = 2_654_435_761
UNSCATTER = pow(SCATTER, -1, 2**32)
STEPS_PER_UNIT = 2**16


class Peer(Protocol):
    name: str
    version: str
    # The module that makes its arrays: NumPy or CuPy.
    arrays: Any

    def load(self, keys: Array, amounts: Array) -> None:
        """Puts the rows into the peer's own memory."""

    def run(self) -> None:
        """Sums the amounts by key in place of the last answer, and waits. Only this is timed."""

    def answer(self) -> tuple[Array, Array]:
        """The keys and totals of the last run."""


def count_wrong(xp: Any, expected: Array, keys: Array, totals: Array) -> int:
    """Counts the groups whose total is wrong or missing, and the entries that are too many."""
    groups = keys.view(xp.uint32) * xp.uint32(UNSCATTER)
    known = groups < len(expected)
    found = xp.zeros_like(expected)
    found[groups[known]] = totals[known]
    return int(xp.count_nonzero(found != expected)) + abs(len(keys) - int(xp.count_nonzero(expected)))


def measure(peer: Peer, rows: int) -> None:
    """Prints a line of JSON for each case, and exits with an error if an answer was wrong."""
    xp = peer.arrays
    bits = random_bits(xp, rows)
    high_bits = (bits >> xp.uint64(32)).astype(xp.int64)
    amounts = ((bits.astype(xp.uint32).astype(xp.int64) * (100 * STEPS_PER_UNIT) >> 32) + 1) / STEPS_PER_UNIT
    for draw, groups in CASES:
        if groups > rows:
            continue
        numbers = draw_groups(xp, high_bits, draw, groups)
        peer.load((numbers.astype(xp.uint32) * xp.uint32(SCATTER)).view(xp.int32), amounts)
        times = time_runs(peer.run)
        keys, totals = peer.answer()
        wrong = count_wrong(xp, xp.bincount(numbers, weights=amounts), keys, totals)
        case = {"operation": "sum", "at": {"draw": draw, "groups": groups}, "rows": rows, "contender": peer.name}
        report(case, times, wrong, {"keys": len(keys), "version": peer.version})
