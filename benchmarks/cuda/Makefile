# Builds build/bench/jcuhash-bench. The root Makefile runs this from the root, after it has built libjcuhash.so.

# The machine code to make. Later cards compile its PTX; an earlier card needs its own number here.
BENCH_CUDA_ARCH ?= 90

NVCC := $(or $(JCUHASH_NVCC),$(shell scripts/toolchain.sh nvcc),$(error The benchmark needs nvcc))
CUCO := $(or $(shell scripts/toolchain.sh cuco),$(error The benchmark needs the cuCollections headers))

SOURCE_DIR := benchmarks/cuda
OBJECT_DIR := build/bench-objects/sm_$(BENCH_CUDA_ARCH)
SOURCES := $(wildcard $(foreach dir,$(SOURCE_DIR) $(SOURCE_DIR)/*,$(dir)/*.cpp $(dir)/*.cu))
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
	$(NVCC) $(ARCH) -cudart static -o $@ $^ -Ltarget/release -ljcuhash -Xlinker -s,-rpath,'$$ORIGIN'

$(OBJECT_DIR)/%.o: $(SOURCE_DIR)/%
	@mkdir -p $(@D)
	$(NVCC) $(FLAGS) -MMD -MP -MF $(@:.o=.d) -c -o $@ $<

-include $(OBJECTS:.o=.d)
