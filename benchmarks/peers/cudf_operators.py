"""Times cuDF on the group-bys and joins. Needs pylibcudf, RMM, CuPy and pyarrow."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from cudf_peer import Cudf
from harness import rows_to_run
from operator_cases import Call, Table, measure


class CudfOperators(Cudf):
    def calls(self, run: Callable[..., Any], *tables: Table) -> tuple[Call, Call]:
        resident = [self.plc.Table.from_arrow(table) for table in tables]

        def on_device() -> int:
            result = run(*resident)
            self.wait()
            return int(result.num_rows())

        def from_arrow() -> int:
            return int(run(*map(self.plc.Table.from_arrow, tables)).to_arrow().num_rows)

        return on_device, from_arrow

    def grouped(self, keys: list[Any], requests: list[tuple[Any, list[Any]]]) -> Any:
        """Each request is a column and its aggregations."""
        plc = self.plc
        group_by = plc.groupby.GroupBy(plc.Table(keys), plc.types.NullPolicy.INCLUDE)
        groups, results = group_by.aggregate([plc.groupby.GroupByRequest(*request) for request in requests])
        return plc.Table([*groups.columns(), *(column for result in results for column in result.columns())])

    def calls_by_name(self, run: Callable[[dict[str, Any]], Any], table: Table) -> tuple[Call, Call]:
        return self.calls(lambda loaded: run(dict(zip(table.column_names, loaded.columns(), strict=True))), table)

    def group(self, table: Table, keys: list[str], aggregates: list[tuple[str, str]]) -> tuple[Call, Call]:
        # One request for each column, so that its aggregations share their work.
        wanted: dict[str, list[Any]] = {}
        for how, of in aggregates:
            wanted.setdefault(of, []).append(getattr(self.plc.aggregation, how.replace("stddev", "std"))())

        def run(columns: dict[str, Any]) -> Any:
            return self.grouped([columns[key] for key in keys], [(columns[of], hows) for of, hows in wanted.items()])

        return self.calls_by_name(run, table)

    def correlate(self, table: Table, keys: list[str], x: str, y: str) -> tuple[Call, Call]:
        pearson = self.plc.aggregation.correlation(self.plc.aggregation.CorrelationType.PEARSON, 1)

        def run(columns: dict[str, Any]) -> Any:
            pairs = self.plc.Column.struct_from_children([columns[x], columns[y]])
            return self.grouped([columns[key] for key in keys], [(pairs, [pearson])])

        return self.calls_by_name(run, table)

    def top_ten(self, table: Table, key: str, amount: str) -> tuple[Call, Call]:
        plc = self.plc

        def run(columns: dict[str, Any]) -> Any:
            sums = self.grouped([columns[key]], [(columns[amount], [plc.aggregation.sum()])])
            best = plc.sorting.top_k_order(sums.columns()[1], 10, plc.types.Order.DESCENDING)
            return plc.copying.gather(sums, best, plc.copying.OutOfBoundsPolicy.DONT_CHECK)

        return self.calls_by_name(run, table)

    def join(self, left: Table, right: Table, kind: str) -> tuple[Call, Call]:
        join, nulls = getattr(self.plc.join, f"{kind}_join"), self.plc.types.NullEquality.UNEQUAL
        return self.calls(lambda *sides: self.plc.Table(list(join(*sides, nulls))), left, right)


if __name__ == "__main__":
    row_count = rows_to_run(__doc__)
    measure(CudfOperators(row_count), row_count)
