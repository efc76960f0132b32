// The one translation unit of the library's kernels.
#include "column.cuh"
#include "direct.cuh"
#include "export.cuh"
#include "find.cuh"
#include "partition.cuh"
#include "reduce.cuh"
#include "segment.cuh"
