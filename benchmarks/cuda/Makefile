# Builds build/bench/jcuhash-bench. The root Makefile runs this from the root, after it has built the Rust libraries.
# The target `test` tries the workloads, checks and energy windows on the host, and needs neither a GPU nor those.

# The machine code to make. Later cards compile its PTX; an earlier card needs its own number here.
BENCH_CUDA_ARCH ?= 90
# The folder of the libjcuhash.so and libjcuhash_bench.so to link against.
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

# The libraries are found at run time beside the program, so a change to them rebuilds nothing here.
$(OBJECT_DIR)/jcuhash-bench: $(OBJECTS)
	$(NVCC) $(ARCH) -cudart static -o $@ $^ -L$(BENCH_LIBRARY_DIR) -ljcuhash -ljcuhash_bench -ldl \
	  -Xlinker -s,-rpath,'$$ORIGIN'

$(OBJECT_DIR)/%.o: $(SOURCE_DIR)/%
	@mkdir -p $(@D)
	$(NVCC) $(FLAGS) -MMD -MP -MF $(@:.o=.d) -c -o $@ $<

HOST_DIR := build/bench-objects/host
host_objects = $(patsubst %,$(HOST_DIR)/%.o,tests/host_memory.cpp $(1))
CHECKS_OBJECTS := $(call host_objects,tests/checks_test.cpp checks.cu workload.cu)
MAP_OBJECTS := $(call host_objects,tests/map_scenarios_test.cpp batch.cu model.cu result.cpp device/host_clock.cpp \
               device/memory_use.cpp scenarios/churn.cpp scenarios/map_contest.cpp scenarios/map_operations.cpp \
               scenarios/sweep.cpp scenarios/energy.cpp device/window.cpp statistics.cpp)
ENERGY_OBJECTS := $(call host_objects,tests/energy_test.cpp device/window.cpp result.cpp statistics.cpp)
TEST_OBJECTS := $(sort $(CHECKS_OBJECTS) $(MAP_OBJECTS) $(ENERGY_OBJECTS))
TESTS := $(HOST_DIR)/checks-test $(HOST_DIR)/map-scenarios-test $(HOST_DIR)/energy-test

test: $(TESTS)
	$(HOST_DIR)/checks-test
	$(HOST_DIR)/map-scenarios-test
	$(HOST_DIR)/energy-test
.PHONY: test

$(HOST_DIR)/checks-test: $(CHECKS_OBJECTS)
$(HOST_DIR)/map-scenarios-test: $(MAP_OBJECTS)
$(HOST_DIR)/energy-test: $(ENERGY_OBJECTS)
$(TESTS):
	$(NVCC) $(ARCH) -cudart none -o $@ $^

# Thrust's serial back end runs the card's code on the host.
$(HOST_DIR)/%.o: $(SOURCE_DIR)/%
	@mkdir -p $(@D)
	$(NVCC) $(FLAGS) -x c++ -DTHRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP -MMD -MP -MF $(@:.o=.d) -c -o $@ $<

-include $(OBJECTS:.o=.d) $(TEST_OBJECTS:.o=.d)
