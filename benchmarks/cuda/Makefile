# Builds build/bench/jcuhash-bench. The root Makefile runs this from the root, after it has built libjcuhash.so.
# The target `test` tries the workloads and the checks on the host, and needs neither a GPU nor the library.

# The machine code to make. Later cards compile its PTX; an earlier card needs its own number here.
BENCH_CUDA_ARCH ?= 90
# The folder of the libjcuhash.so to link against.
BENCH_LIBRARY_DIR ?= target/release

NVCC := $(or $(JCUHASH_NVCC),$(shell scripts/toolchain.sh nvcc),$(error The benchmark needs nvcc))
CUCO := $(or $(shell scripts/toolchain.sh cuco),$(error The benchmark needs the cuCollections headers))

SOURCE_DIR := benchmarks/cuda
OBJECT_DIR := build/bench-objects/sm_$(BENCH_CUDA_ARCH)
SOURCES := $(wildcard $(foreach dir,$(SOURCE_DIR) $(SOURCE_DIR)/*,$(dir)/*.cpp $(dir)/*.cu))
SOURCES := $(filter-out $(SOURCE_DIR)/tests/%,$(SOURCES))
OBJECTS := $(SOURCES:$(SOURCE_DIR)/%=$(OBJECT_DIR)/%.o)
ARCH := -arch=sm_$(BENCH_CUDA_ARCH)
# The CCCL beside cuCollections must come before the toolkit's own, which nvcc adds with -I.
FLAGS := -O3 -std=c++17 $(ARCH) --expt-extended-lambda --expt-relaxed-constexpr -Xcompiler -Wall,-Wextra \
         -I$(CUCO)/rapids -I$(CUCO) -Iinclude -I$(SOURCE_DIR)

build/bench/jcuhash-bench: $(OBJECT_DIR)/jcuhash-bench
	install -D $< $@
.PHONY: build/bench/jcuhash-bench

# The library is found at run time beside the program, so a change to it rebuilds nothing here.
$(OBJECT_DIR)/jcuhash-bench: $(OBJECTS)
	$(NVCC) $(ARCH) -cudart static -o $@ $^ -L$(BENCH_LIBRARY_DIR) -ljcuhash -Xlinker -s,-rpath,'$$ORIGIN'

$(OBJECT_DIR)/%.o: $(SOURCE_DIR)/%
	@mkdir -p $(@D)
	$(NVCC) $(FLAGS) -MMD -MP -MF $(@:.o=.d) -c -o $@ $<

HOST_DIR := build/bench-objects/host
TEST_SOURCES := $(wildcard $(SOURCE_DIR)/tests/*.cpp) $(SOURCE_DIR)/checks.cu $(SOURCE_DIR)/workload.cu
TEST_OBJECTS := $(TEST_SOURCES:$(SOURCE_DIR)/%=$(HOST_DIR)/%.o)

test: $(HOST_DIR)/checks-test
	$<
.PHONY: test

$(HOST_DIR)/checks-test: $(TEST_OBJECTS)
	$(NVCC) $(ARCH) -cudart none -o $@ $^

# Thrust's serial back end runs the card's code on the host.
$(HOST_DIR)/%.o: $(SOURCE_DIR)/%
	@mkdir -p $(@D)
	$(NVCC) $(FLAGS) -x c++ -DTHRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP -MMD -MP -MF $(@:.o=.d) -c -o $@ $<

-include $(OBJECTS:.o=.d) $(TEST_OBJECTS:.o=.d)
