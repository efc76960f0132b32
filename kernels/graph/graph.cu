// The one translation unit of the graphs' kernels.
#include "adjacency.cuh"
#include "decide.cuh"
