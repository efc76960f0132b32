"""Times DuckDB on the group-bys and joins with 16 threads. Needs duckdb, pyarrow and NumPy."""

from __future__ import annotations

import importlib.util
from functools import partial

from duckdb_sums import Duckdb
from harness import import_or_skip, rows_to_run
from operator_cases import Call, Table, measure

# DuckDB gives each thread whole batches.
BATCH_ROWS = 1 << 20


class DuckdbOperators(Duckdb):
    def __init__(self) -> None:
        super().__init__()
        # Only for making the rows, which is many times faster on a GPU.
        if importlib.util.find_spec("cupy"):
            self.arrays = import_or_skip("cupy")

    def answer_rows(self, query: str) -> int:
        """Its answer goes into a table of its own, which is faster than into Arrow."""
        return int(self.database.execute(f"create or replace table answer as {query}").fetchall()[0][0])

    def calls(self, query: str, **tables: Table) -> tuple[Call, Call]:
        for name, table in tables.items():
            self.database.register(f"{name}_arrow", type(table).from_batches(table.to_batches(BATCH_ROWS)))
            self.database.execute(f"create or replace table {name}_own as from {name}_arrow")
        return partial(self.answer_rows, query.format("own")), partial(self.answer_rows, query.format("arrow"))

    def group(self, table: Table, keys: list[str], aggregates: list[tuple[str, str]]) -> tuple[Call, Call]:
        columns = ", ".join(keys + [f"{how}({of})" for how, of in aggregates])
        return self.calls(f"select {columns} from a_{{0}} group by all", a=table)

    def correlate(self, table: Table, keys: list[str], x: str, y: str) -> tuple[Call, Call]:
        return self.group(table, keys, [("corr", f"{x}, {y}")])

    def top_ten(self, table: Table, key: str, amount: str) -> tuple[Call, Call]:
        return self.calls(f"select {key}, sum({amount}) from a_{{0}} group by all order by 2 desc limit 10", a=table)

    def join(self, left: Table, right: Table, kind: str) -> tuple[Call, Call]:
        numbers = import_or_skip("numpy").arange
        a, b = (side.append_column("n", [numbers(len(side), dtype="int32")]) for side in (left, right))
        return self.calls(f"select a.n, b.n from a_{{0}} a {kind} join b_{{0}} b using (k)", a=a, b=b)


if __name__ == "__main__":
    row_count = rows_to_run(__doc__)
    measure(DuckdbOperators(), row_count)
