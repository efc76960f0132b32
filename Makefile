# A thin front for Cargo and Gradle. It needs Rust, a JDK, gcc, g++ and binutils; scripts/toolchain.sh provides the
# rest, through micromamba, mamba or conda.
#
#   make sample          build, then run the hash sample
#   make independent-set build, then run the graph sample on the file that GRAPH names
#   make spark-sample-jars
#                        the Spark sample and its jars in build/spark-sample/, for spark-submit
#   make library         the development build of libjcuhash.so, in target/release/
#   make test            the linters, the API check and the tests; on the GPU too where there is one
#   make test-consumers  the part of that which installs a clone of the last commit and builds consumers/ against it
#   make api-baseline    add what is newly public to api/
#   make format          format the Rust, Java and CUDA sources
#   make dist            the jars, libjcuhash.so and the C headers in build/dist/
#   make install         the artifacts in the local Maven repository
#   make gpu-bundle      tests, samples and benchmarks, less Spark's, for a GPU host without Java or Rust:
#                        build/gpu-bundle.tar.xz
#   make bench           the benchmarks but Spark's, with results in benchmarks/results/; BENCH_ARGS selects cases
#   make bench-spark     the benchmark of Spark, which needs no GPU; ROWS lists its sizes
#   make charts          docs/charts/, from the results of `make bench`

CARGO := scripts/cargo.sh
GRADLE := scripts/gradle.sh $(GRADLE_FLAGS)
LIBRARY := target/release/libjcuhash.so
RELEASE_LIBRARY := target/dist/release/libjcuhash.so
BENCH_RUST := target/release/jcuhash-bench
RUST_CONSUMER := consumers/rust/src/main.rs

.PHONY: sample independent-set test test-consumers api-baseline format dist install gpu-bundle bench charts
.PHONY: spark-sample-jars bench-spark library release-library bench-programs
# Cargo and Gradle run their own work in parallel, and two Gradle builds must not share a folder.
.NOTPARALLEL:

sample: library
	$(GRADLE) --quiet sample

independent-set: library
	$(GRADLE) --quiet sampleJars
	@java --enable-native-access=ALL-UNNAMED -cp 'build/samples/*' IndependentSet $(if $(GRAPH),"$(GRAPH)")

spark-sample-jars: library
	$(GRADLE) --quiet sparkSampleJars

test: library
	$(CARGO) fmt --all --check -- $(RUST_CONSUMER)
	scripts/clang-format.sh --dry-run --Werror
	$(CARGO) clippy --workspace --all-targets -- -D warnings
	$(CARGO) clippy -p jcuhash-bridge --no-default-features -- -D warnings
	$(CARGO) test --workspace
	scripts/api/baseline.sh check libjcuhash $(LIBRARY)
	$(GRADLE) check
	$(MAKE) test-consumers
	@nvidia-smi --list-gpus 2>/dev/null || echo "No GPU here: the tests that need one did not run. See 'make gpu-bundle'."

test-consumers:
	scripts/test-consumers.sh

api-baseline: library
	scripts/api/baseline.sh extend libjcuhash $(LIBRARY)
	$(GRADLE) --quiet extendApi

format:
	$(CARGO) fmt --all -- $(RUST_CONSUMER)
	scripts/clang-format.sh -i
	$(GRADLE) --quiet format

dist: release-library
	rm -rf build/dist
	$(GRADLE) -PnativeLibrary=$(abspath $(RELEASE_LIBRARY)) dist
	cp -r $(RELEASE_LIBRARY) include build/dist/

install: release-library
	$(GRADLE) -PnativeLibrary=$(abspath $(RELEASE_LIBRARY)) publishToMavenLocal

gpu-bundle: bench-programs
	$(GRADLE) bundleJars compileCTest
	scripts/gpu-bundle/pack.sh

bench:
	@nvidia-smi --list-gpus 2>/dev/null || { echo "The benchmarks need a GPU. See 'make gpu-bundle'." >&2; exit 1; }
	$(MAKE) bench-programs
	build/bench/jcuhash-bench benchmarks/results $(BENCH_ARGS)
	$(MAKE) charts

bench-spark: library
	$(GRADLE) --quiet benchSpark -Prows='$(ROWS)'

charts:
	python=$$(scripts/toolchain.sh matplotlib) && "$$python" benchmarks/charts.py benchmarks/results docs/charts

library:
	$(CARGO) build --release -p jcuhash-bridge

release-library:
	scripts/build-release-library.sh

# One Cargo command, so that the core is compiled once.
bench-programs:
	$(CARGO) build --release -p jcuhash-bridge -p jcuhash-bench
	$(MAKE) -f benchmarks/cuda/Makefile
	$(GRADLE) benchmarkJars
	cp $(LIBRARY) $(BENCH_RUST) build/bench/
