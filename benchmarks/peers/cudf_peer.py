"""cuDF with a memory pool, and the way from its columns to CuPy's arrays."""

from __future__ import annotations

from typing import Any

from harness import Array, import_or_skip

# cuDF's largest case takes under 256 bytes a row, so a pool of this size never has to grow.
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

    def wait(self) -> None:
        self.arrays.cuda.runtime.deviceSynchronize()

    def as_array(self, column: Any, element: Any) -> Array:
        cuda = self.arrays.cuda
        memory = cuda.UnownedMemory(column.data().ptr, column.size() * element().itemsize, owner=column)
        return self.arrays.ndarray(column.size(), element, cuda.MemoryPointer(memory, 0))
