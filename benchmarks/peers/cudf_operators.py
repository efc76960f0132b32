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

    def group(self, table: Table, keys: list[str], aggregates: list[tuple[str, str]]) -> tuple[Call, Call]:
        plc = self.plc

        def run(loaded: Any) -> Any:
            columns = dict(zip(table.column_names, loaded.columns(), strict=True))
            requests = [
                plc.groupby.GroupByRequest(columns[of], [getattr(plc.aggregation, how)()]) for how, of in aggregates
            ]
            group_by = plc.groupby.GroupBy(plc.Table([columns[key] for key in keys]), plc.types.NullPolicy.INCLUDE)
            groups, results = group_by.aggregate(requests)
            return plc.Table([*groups.columns(), *(result.columns()[0] for result in results)])

        return self.calls(run, table)

    def join(self, left: Table, right: Table, kind: str) -> tuple[Call, Call]:
        join, nulls = getattr(self.plc.join, f"{kind}_join"), self.plc.types.NullEquality.UNEQUAL
        return self.calls(lambda *sides: self.plc.Table(list(join(*sides, nulls))), left, right)


if __name__ == "__main__":
    row_count = rows_to_run(__doc__)
    measure(CudfOperators(row_count), row_count)
