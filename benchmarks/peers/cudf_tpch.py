"""Times cuDF on TPC-H, with the data on the GPU. Needs pylibcudf, RMM, CuPy and pyarrow."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any

from cudf_distinct_join import DistinctJoin
from cudf_peer import Cudf
from harness import import_or_skip, rows_to_run
from tpch_cases import Case, Table, cases_with_tables, measure

# These cases take several times the memory for each row that the others do.
POOL_ROWS_PER_ROW = 3


class CudfTpch(Cudf):
    def __init__(self, rows: int) -> None:
        super().__init__(rows)
        self.distinct_join = DistinctJoin(self)

    def load(self, table: Table) -> Any:
        """Decimals get 64 bits, as they do when cuDF reads them from Parquet. That is its faster type."""
        arrow = import_or_skip("pyarrow")
        narrow = arrow.decimal64(15, 2)
        fields = [(field.name, narrow if arrow.types.is_decimal(field.type) else field.type) for field in table.schema]
        return self.plc.Table.from_arrow(table.cast(arrow.schema(fields)))

    def grouped(self, keys: list[Any], aggregates: list[tuple[str, Any]]) -> list[Any]:
        plc = self.plc
        requests = [plc.groupby.GroupByRequest(of, [getattr(plc.aggregation, how)()]) for how, of in aggregates]
        groups, results = plc.groupby.GroupBy(plc.Table(keys)).aggregate(requests)
        return [*groups.columns(), *(result.columns()[0] for result in results)]

    def group(self, case: Case, table: Any) -> list[Any]:
        """Distinct values are counted by hashing twice, which is faster than `nunique`, since that sorts."""
        columns = dict(zip(case.sides[0].columns, table.columns(), strict=True))
        keys = [columns[key] for key in case.sides[0].keys]
        others = [(how, columns[of]) for how, of in case.aggregates if how != "countDistinct"]
        answer = self.grouped(keys, others) if others else []
        for of in (of for how, of in case.aggregates if how == "countDistinct"):
            *pair_keys, values = self.grouped([*keys, columns[of]], [])
            answer += self.grouped(pair_keys, [("count", values)])
        return answer

    def join(self, case: Case, left: Any, right: Any) -> list[Any]:
        plc, count = self.plc, len(case.sides[0].keys)
        join = getattr(plc.join, f"left_{case.kind}_join" if case.kind in ("semi", "anti") else f"{case.kind}_join")
        keys = (plc.Table(side.columns()[:count]) for side in (left, right))
        rows = join(*keys, plc.types.NullEquality.UNEQUAL)
        return self.taken(case, left, right, list(rows) if isinstance(rows, tuple) else [rows])

    def join_distinct(self, case: Case, left: Any, right: Any) -> list[Any]:
        left_keys, right_keys = (side.columns()[: len(case.sides[0].keys)] for side in (left, right))
        with self.distinct_join.row_numbers(left_keys, right_keys, case.kind == "left") as rows:
            return self.taken(case, left, right, rows)

    def taken(self, case: Case, left: Any, right: Any, rows: list[Any]) -> list[Any]:
        """The columns of a join, by each side's row numbers. A side without any stays as it is."""
        plc = self.plc
        policy = getattr(plc.copying.OutOfBoundsPolicy, "NULLIFY" if case.kind == "left" else "DONT_CHECK")
        answer = []
        for side, by in zip((left.columns(), right.columns()[len(case.sides[0].keys) :]), rows, strict=False):
            answer += side if by is None else plc.copying.gather(plc.Table(side), by, policy).columns()
        return answer

    def ways_to_answer(self, case: Case, tables: list[Any]) -> dict[str, Callable[..., list[Any]]]:
        """By the name under which each is reported."""
        if case.kind == "group":
            return {self.name: self.group}
        distinct_keys = self.grouped(tables[1].columns()[: len(case.sides[1].keys)], [])[0].size()
        if case.kind in ("inner", "left") and distinct_keys == tables[1].num_rows():
            return {self.name: self.join, "cuDF, distinct keys": self.join_distinct}
        return {self.name: self.join}

    def answer_rows(self, way: Callable[..., list[Any]], case: Case, tables: list[Any]) -> int:
        answer = way(case, *tables)
        self.wait()
        return int(answer[0].size())


def main(rows: int) -> None:
    cudf = CudfTpch(POOL_ROWS_PER_ROW * rows)
    for form, case, tables in cases_with_tables(rows):
        loaded = [*map(cudf.load, tables)]
        for name, way in cudf.ways_to_answer(case, loaded).items():
            contender = SimpleNamespace(name=name, version=cudf.version)
            measure(contender, "resident", form, case, rows, partial(cudf.answer_rows, way, case, loaded))


if __name__ == "__main__":
    main(rows_to_run(__doc__))
