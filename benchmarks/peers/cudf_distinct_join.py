"""libcudf's `distinct_hash_join`. Needs g++, and the CUDA headers under `CUDA_HOME`."""

from __future__ import annotations

import ctypes
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cudf_peer import Cudf
from harness import import_or_skip


def compiled() -> ctypes.CDLL:
    """Builds cudf_distinct_join.cpp against the headers and libraries in cuDF's wheels."""
    cudf, rmm, logger = (Path(import_or_skip(name).__path__[0]) for name in ("libcudf", "librmm", "rapids_logger"))
    toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
    headers = [
        f"-I{folder}" for folder in (cudf / "include/rapids", *(at / "include" for at in (cudf, rmm, logger, toolkit)))
    ]
    libraries = [cudf / "lib64/libcudf.so", rmm / "lib64/librmm.so"]
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(__file__).with_suffix(".cpp"), Path(folder, "join.so")
        subprocess.run(
            ["g++", "-std=c++20", "-O2", "-shared", "-fPIC", *headers, source, *libraries, "-o", output], check=True
        )
        return ctypes.CDLL(str(output))


class DistinctJoin:
    def __init__(self, cudf: Cudf) -> None:
        self.cudf = cudf
        self.library = compiled()
        self.library.join.restype = ctypes.c_void_p

    @contextmanager
    def row_numbers(self, left: list[Any], right: list[Any], is_left_join: bool) -> Iterator[list[Any]]:
        """For keys of longs without nulls. The left row numbers of a left join are `None`: each row keeps its place."""
        keys = (ctypes.c_void_p * (2 * len(left)))(*(key.data().ptr for key in left + right))
        out = (ctypes.c_size_t * 3)()
        joined = self.library.join(keys, len(left), left[0].size(), right[0].size(), is_left_join, out)
        yield [self.column(address, out[0]) if address else None for address in out[1:]]
        self.library.release(ctypes.c_void_p(joined))

    def column(self, address: int, rows: int) -> Any:
        arrays = self.cudf.arrays
        memory = arrays.cuda.MemoryPointer(arrays.cuda.UnownedMemory(address, 4 * rows, owner=None, device_id=0), 0)
        return self.cudf.plc.Column.from_cuda_array_interface(arrays.ndarray(rows, arrays.int32, memory))
