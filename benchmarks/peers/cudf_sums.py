"""Times cuDF's group-by on the sum cases, with the rows on the card. Needs pylibcudf, RMM and CuPy."""

from __future__ import annotations

from typing import Any

from sum_cases import Array, import_or_skip, measure, rows_to_run

# cuDF's largest case takes under 100 bytes a row, so a pool of this size never has to grow.
POOL_BYTES_PER_ROW = 256


class Cudf:
    name = "cuDF"

    def __init__(self, rows: int) -> None:
        self.arrays = import_or_skip("cupy")
        self.plc = import_or_skip("pylibcudf")
        self.version = str(getattr(self.plc, "__version__", "unknown"))
        half_of_free = self.arrays.cuda.runtime.memGetInfo()[0] // 512 * 256
        pool_bytes = min(POOL_BYTES_PER_ROW * rows, half_of_free)
        import_or_skip("rmm").reinitialize(pool_allocator=True, initial_pool_size=pool_bytes)
        self.result: Any = None

    def load(self, keys: Array, amounts: Array) -> None:
        self.keys, self.amounts = (self.plc.Column.from_cuda_array_interface(array) for array in (keys, amounts))
        self.arrays.cuda.runtime.deviceSynchronize()

    def run(self) -> None:
        plc = self.plc
        self.result = None
        request = plc.groupby.GroupByRequest(self.amounts, [plc.aggregation.sum()])
        self.result = plc.groupby.GroupBy(plc.Table([self.keys])).aggregate([request])
        self.arrays.cuda.runtime.deviceSynchronize()

    def answer(self) -> tuple[Array, Array]:
        keys, (totals,) = self.result
        return self.first_column(keys, self.arrays.int32), self.first_column(totals, self.arrays.float64)

    def first_column(self, table: Any, element: Any) -> Array:
        column, cuda = table.columns()[0], self.arrays.cuda
        memory = cuda.UnownedMemory(column.data().ptr, column.size() * element().itemsize, owner=column)
        return self.arrays.ndarray(column.size(), element, cuda.MemoryPointer(memory, 0))


if __name__ == "__main__":
    row_count = rows_to_run(__doc__)
    measure(Cudf(row_count), row_count)
