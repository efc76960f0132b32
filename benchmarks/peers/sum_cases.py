"""The ten sum cases for a peer in Python: their rows, the check of an answer, and the timing and its report.

The rows are those of `rust/src/scenarios/grouped_rows.rs`, which explains them.
"""

from __future__ import annotations

import argparse
import importlib
import json
import math
import statistics
import sys
import time
from typing import Any, Protocol

# A NumPy or a CuPy array.
Array = Any

CASES = [
    *(("uniform", groups) for groups in (4, 100, 2000, 10**4, 10**5, 10**6, 10**7, 10**8)),
    *(("zipf", groups) for groups in (10**5, 10**7)),
]
SCATTER = 2_654_435_761
UNSCATTER = pow(SCATTER, -1, 2**32)
STEPS_PER_UNIT = 2**16
MOST_RUNS = 11
BUDGET_MS = 500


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


def rows_to_run(description: str | None) -> int:
    """Reads the command line, and exits if it says to leave out the peers."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("rows", type=int, nargs="?", default=100_000_000)
    parser.add_argument("--no-peers", action="store_true", help="does nothing")
    arguments = parser.parse_args()
    if arguments.no_peers:
        sys.exit()
    return int(arguments.rows)


def import_or_skip(name: str) -> Any:
    """A peer that is not installed is left out, and does not fail the case."""
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        print(f"The peer is left out: {error}")
        sys.exit()


def random_bits(xp: Any, rows: int) -> Array:
    """SplitMix64 of each row."""
    bits = xp.arange(1, rows + 1, dtype=xp.uint64) * xp.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits ^= bits >> xp.uint64(shift)
        bits *= xp.uint64(factor)
    return bits ^ (bits >> xp.uint64(31))


def draw_groups(xp: Any, high_bits: Array, draw: str, groups: int) -> Array:
    if draw == "zipf":
        return xp.exp(high_bits / 2**32 * math.log(groups + 1)).astype(xp.int64)
    return (high_bits * groups >> 32) + 1


def count_wrong(xp: Any, expected: Array, keys: Array, totals: Array) -> int:
    """Counts the groups whose total is wrong or missing, and the entries that are too many."""
    groups = keys.view(xp.uint32) * xp.uint32(UNSCATTER)
    known = groups < len(expected)
    found = xp.zeros_like(expected)
    found[groups[known]] = totals[known]
    return int(xp.count_nonzero(found != expected)) + abs(len(keys) - int(xp.count_nonzero(expected)))


def time_runs(peer: Peer) -> list[float]:
    """The milliseconds of an odd number of runs, after a warm-up."""
    peer.run()
    times: list[float] = []
    while len(times) % 2 == 0 or (len(times) < MOST_RUNS and sum(times) < BUDGET_MS):
        start = time.perf_counter()
        peer.run()
        times.append(1000 * (time.perf_counter() - start))
    return times


def measure(peer: Peer, rows: int) -> None:
    """Prints a line of JSON for each case, and exits with an error if an answer was wrong."""
    xp = peer.arrays
    bits = random_bits(xp, rows)
    high_bits = (bits >> xp.uint64(32)).astype(xp.int64)
    amounts = ((bits.astype(xp.uint32).astype(xp.int64) * (100 * STEPS_PER_UNIT) >> 32) + 1) / STEPS_PER_UNIT
    all_right = True
    for draw, groups in CASES:
        if groups > rows:
            continue
        numbers = draw_groups(xp, high_bits, draw, groups)
        peer.load((numbers.astype(xp.uint32) * xp.uint32(SCATTER)).view(xp.int32), amounts)
        times = time_runs(peer)
        keys, totals = peer.answer()
        wrong = count_wrong(xp, xp.bincount(numbers, weights=amounts), keys, totals)
        all_right &= wrong == 0
        measurement = {
            "operation": "sum",
            "at": {"draw": draw, "groups": groups},
            "rows": rows,
            "contender": peer.name,
            "ms": statistics.median(times),
            "runs": len(times),
            "wrong_answers": wrong,
            "details": {"keys": len(keys), "version": peer.version},
        }
        print(json.dumps(measurement), flush=True)
    if not all_right:
        sys.exit(f"{peer.name} gave wrong answers")
