# Builds build/bench/libbench_cuda.so. The root Makefile runs this from the root, after it has built libjcuhash.so.

# The machine code to make. Later cards compile its PTX; an earlier card needs its own number here.
BENCH_CUDA_ARCH ?= 90
# The folder of the libjcuhash.so to link against. At run time it is found beside the library.
BENCH_LIBRARY_DIR ?= target/release

NVCC := $(or $(JCUHASH_NVCC),$(shell scripts/toolchain.sh nvcc),$(error The benchmark needs nvcc))
CUCO := $(or $(shell scripts/toolchain.sh cuco),$(error The benchmark needs the cuCollections headers))
OBJECT_DIR := build/bench-objects/sm_$(BENCH_CUDA_ARCH)
OBJECTS := $(patsubst %,$(OBJECT_DIR)/%.o,card.cu checks.cu cudpp.cpp in_kernel.cu peers.cu peers_in_kernel.cu table.cpp workloads.cu)
# The CCCL beside cuCollections must come before the toolkit's own, which nvcc adds with -I.
FLAGS := -O3 -std=c++17 -arch=sm_$(BENCH_CUDA_ARCH) --expt-extended-lambda --expt-relaxed-constexpr \
         -Xcompiler -fPIC,-Wall,-Wextra -I$(CUCO)/rapids -I$(CUCO) -Iinclude

build/bench/libbench_cuda.so: $(OBJECTS)
	@mkdir -p $(@D)
	$(NVCC) $(FLAGS) -shared -cudart static -o $@ $^ -L$(BENCH_LIBRARY_DIR) -ljcuhash -Xlinker -s,-rpath,'$$ORIGIN'

$(OBJECT_DIR)/%.o: benchmarks/cuda/%
	@mkdir -p $(@D)
	$(NVCC) $(FLAGS) -MMD -MP -MF $(@:.o=.d) -c -o $@ $<

-include $(OBJECTS:.o=.d)
