"""The group-bys and joins for a peer in Python. `Questions.java` and `Drawn.java` have the same, and explain them."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Protocol

from harness import Array, draw_groups, import_or_skip, random_bits, report, time_runs
from sum_cases import CASES as SUM_CASES
from sum_cases import SCATTER, STEPS_PER_UNIT

NULL_SHARE = 20
MOST_DIGITS = 10

# An Arrow table.
Table = Any
# Makes a call, waits for it, and returns the number of the result's rows.
Call = Callable[[], int]


@dataclass(frozen=True)
class Drawn:
    name: str
    form: str
    range: int
    text_bytes: int = 0
    draw: str = "uniform"
    has_nulls: bool = False

    def numbers(self, xp: Any, rows: int) -> Array:
        """Each row's number, or 0 for a null."""
        if self.draw == "sorted":
            return xp.arange(rows) * self.range // rows + 1
        java_hash = sum(ord(letter) * 31**place for place, letter in enumerate(reversed(self.name)))
        bits = random_bits(xp, rows, java_hash << 32)
        numbers = draw_groups(xp, (bits >> xp.uint64(32)).astype(xp.int64), self.draw, self.range)
        return numbers * (bits.astype(xp.uint32) % NULL_SHARE != 0) if self.has_nulls else numbers

    def to_arrow(self, xp: Any, rows: int) -> Any:
        arrow, numbers = import_or_skip("pyarrow"), self.numbers(xp, rows)
        if self.form == "text":
            text = xp.full((rows, self.text_bytes), ord("0"), xp.uint8)
            text[:, 0], text[:, 1] = ord("i"), ord("d")
            for place in range(min(self.text_bytes - 2, MOST_DIGITS)):
                text[:, -1 - place] = numbers // 10**place % 10 + ord("0")
            arrow_type, data = arrow.string(), [xp.arange(rows + 1, dtype=xp.int32) * self.text_bytes, text]
        elif self.form == "amount":
            arrow_type, data = arrow.float64(), [numbers / STEPS_PER_UNIT]
        else:
            factor = SCATTER if self.form == "scattered" else 1
            arrow_type, data = arrow.int32(), [numbers.astype(xp.uint32) * xp.uint32(factor)]
        buffers = [arrow.py_buffer(on_host(array)) for array in data]
        validity = arrow.array(on_host(numbers != 0)).buffers()[1] if self.has_nulls else None
        return arrow.Array.from_buffers(arrow_type, rows, [validity, *buffers])


def on_host(array: Array) -> Array:
    return array.get() if hasattr(array, "get") else array


class Peer(Protocol):
    name: str
    version: str
    # The module that makes the rows: NumPy or CuPy.
    arrays: Any

    def group(self, table: Table, keys: list[str], aggregates: list[tuple[str, str]]) -> tuple[Call, Call]:
        """The call on data in the peer's own memory, and the one from Arrow on the host."""

    def correlate(self, table: Table, keys: list[str], x: str, y: str) -> tuple[Call, Call]:
        """Likewise, for each group's correlation."""

    def top_ten(self, table: Table, key: str, amount: str) -> tuple[Call, Call]:
        """Likewise, for the groups with the largest sums."""

    def join(self, left: Table, right: Table, kind: str) -> tuple[Call, Call]:
        """Likewise, for the row numbers of a join by the column `k`."""


@dataclass(frozen=True)
class Grouping:
    rows: int
    keys: list[Drawn]
    aggregates: list[tuple[str, Drawn]]

    def calls(self, peer: Peer) -> tuple[Call, Call]:
        table = to_table(peer, self.rows, *self.keys, *(column for _, column in self.aggregates))
        return peer.group(table, [key.name for key in self.keys], [(how, of.name) for how, of in self.aggregates])


@dataclass(frozen=True)
class Correlation:
    rows: int
    keys: list[Drawn]
    x: Drawn
    y: Drawn

    def calls(self, peer: Peer) -> tuple[Call, Call]:
        table = to_table(peer, self.rows, *self.keys, self.x, self.y)
        return peer.correlate(table, [key.name for key in self.keys], self.x.name, self.y.name)


@dataclass(frozen=True)
class TopTen:
    rows: int
    key: Drawn
    amount: Drawn

    def calls(self, peer: Peer) -> tuple[Call, Call]:
        return peer.top_ten(to_table(peer, self.rows, self.key, self.amount), self.key.name, self.amount.name)


@dataclass(frozen=True)
class Joining:
    rows: int
    key: Drawn
    rows_per_key: int = 1
    kind: str = "inner"

    def calls(self, peer: Peer) -> tuple[Call, Call]:
        left = to_table(peer, self.rows, replace(self.key, range=self.key.range * 10 // 9))
        right = to_table(peer, self.key.range * self.rows_per_key, replace(self.key, draw="sorted"))
        return peer.join(left, right, self.kind)


def to_table(peer: Peer, rows: int, *columns: Drawn) -> Table:
    return import_or_skip("pyarrow").table({column.name: column.to_arrow(peer.arrays, rows) for column in columns})


def questions(rows: int) -> dict[str, Grouping | Correlation | TopTen | Joining]:
    id1, id2, id3 = Drawn("id1", "text", 100, 5), Drawn("id2", "text", 100, 5), Drawn("id3", "text", rows // 100, 12)
    id4, id5, id6 = Drawn("id4", "int", 100), Drawn("id5", "int", 100), Drawn("id6", "int", rows // 100)
    v1, v2, v3 = Drawn("v1", "int", 5), Drawn("v2", "int", 15), Drawn("v3", "amount", 100 * STEPS_PER_UNIT)
    three_sums, sum_and_mean = [("sum", v1), ("sum", v2), ("sum", v3)], [("sum", v1), ("mean", v3)]
    with_nulls = [(how, replace(column, has_nulls=True)) for how, column in sum_and_mean]
    some = rows // 1000
    sums = {
        f"sum {groups}{' zipf' * (draw == 'zipf')}": Grouping(
            rows, [Drawn("k", "scattered", groups, draw=draw)], [("sum", v3)]
        )
        for draw, groups in SUM_CASES
        if groups <= rows
    }
    return {
        "q1": Grouping(rows, [id1], [("sum", v1)]),
        "q2": Grouping(rows, [id1, id2], [("sum", v1)]),
        "q3": Grouping(rows, [id3], sum_and_mean),
        "q4": Grouping(rows, [id4], [("mean", v1), ("mean", v2), ("mean", v3)]),
        "q5": Grouping(rows, [id6], three_sums),
        "q6": Grouping(rows, [id4, id5], [("median", v3), ("stddev", v3)]),
        "q7": Grouping(rows, [id3], [("max", v1), ("min", v2)]),
        "q9": Correlation(rows, [id2, id4], v1, v2),
        "q10": Grouping(rows, [id1, id2, id3, id4, id5, id6], [("sum", v3), ("count", v1)]),
        "q5 sorted": Grouping(rows, [replace(id6, draw="sorted")], three_sums),
        "q3 nulls": Grouping(rows, [replace(id3, has_nulls=True)], with_nulls),
        "q3 long text": Grouping(rows // 5, [replace(id3, text_bytes=100)], sum_and_mean),
        "top ten": TopTen(rows, Drawn("k", "scattered", rows // 10), v3),
        "j1": Joining(rows, Drawn("k", "scattered", 100)),
        "j2": Joining(rows, Drawn("k", "scattered", some)),
        "j3": Joining(rows, Drawn("k", "scattered", some), kind="left"),
        "j4": Joining(rows, Drawn("k", "text", some, 8)),
        "j5": Joining(rows, Drawn("k", "scattered", rows)),
        "j 1000 a key": Joining(some, Drawn("k", "scattered", max(some // 100, 1)), 1000),
        **sums,
    }


def measure_call(peer: Peer, call: Call, case: dict[str, Any]) -> None:
    result_rows: list[int] = []
    times = time_runs(lambda: result_rows.append(call()))
    report({**case, "contender": peer.name}, times, 0, {"result_rows": result_rows[-1], "version": peer.version})


def measure(peer: Peer, rows: int) -> None:
    """Prints two lines of JSON for each question."""
    for name, question in questions(rows).items():
        if re.fullmatch(os.environ.get("BENCH_QUESTIONS", ".*"), name):
            for operation, call in zip(("resident", "arrow"), question.calls(peer), strict=True):
                measure_call(peer, call, {"operation": operation, "at": {"question": name}, "rows": question.rows})
