"""Times cuDF's group-by on the sum cases, with the rows on the card. Needs pylibcudf, RMM and CuPy."""

from __future__ import annotations

from cudf_peer import Cudf
from harness import Array, rows_to_run
from sum_cases import measure


class CudfSums(Cudf):
    def load(self, keys: Array, amounts: Array) -> None:
        self.keys, self.amounts = (self.plc.Column.from_cuda_array_interface(array) for array in (keys, amounts))
        self.wait()

    def run(self) -> None:
        plc = self.plc
        self.result = None
        request = plc.groupby.GroupByRequest(self.amounts, [plc.aggregation.sum()])
        self.result = plc.groupby.GroupBy(plc.Table([self.keys])).aggregate([request])
        self.wait()

    def answer(self) -> tuple[Array, Array]:
        keys, (totals,) = self.result
        xp = self.arrays
        return self.as_array(keys.columns()[0], xp.int32), self.as_array(totals.columns()[0], xp.float64)


if __name__ == "__main__":
    row_count = rows_to_run(__doc__)
    measure(CudfSums(row_count), row_count)
