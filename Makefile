# Each target installs what it needs and skips what is there. docs/lab.md says where clusters come from.
CARGO_TARGET_DIR ?= target
UNKIND = $(CARGO_TARGET_DIR)/debug/unkind

.PHONY: bench test-arm64 build demo test test-unit test-cluster test-explore test-soak test-classes record-classes test-lab test-install lint
# A compiler beside a cluster upsets its timing.
.NOTPARALLEL:

# Everything is fetched and compiled before the lab is entered, as the lab has no network.
build:
	cargo build --locked

demo: build
	tests/with-cluster "$(UNKIND)" run suites/demo.yaml

test: test-unit test-cluster

test-unit:
	tests/with-tools test cargo test --locked

# The binary is the one that test-unit builds. `build` would compile it again, without the tests' features.
test-cluster:
	cargo test --locked --no-run
	cargo test --locked -p unkind-e2e --no-run
	UNKIND_BIN="$$(realpath "$(UNKIND)")" tests/with-tools test tests/with-cluster \
		cargo test --offline -p unkind-e2e --test e2e -- --test-threads 64

test-arm64:
	tests/arm64/test

# `make bench PARTS=proxies` measures one part. docs/performance.md has the method.
bench:
	cargo build --locked --release
	UNKIND_BIN="$$(realpath "$(CARGO_TARGET_DIR)/release/unkind")" tests/with-cluster tests/bench/bench.py $(PARTS)

# `explore` on both twins of five incidents, on a new chart and on manifests. Too slow for `test`.
test-explore: build
	cargo test --locked -p unkind-e2e --test explore --no-run
	UNKIND_BIN="$$(realpath "$(UNKIND)")" tests/with-tools test tests/with-cluster \
		cargo test --offline -p unkind-e2e --test explore -- --test-threads 64

# 100 attempts in a row, none of which may fail.
test-soak: build
	tests/with-cluster tests/soak "$(UNKIND)"

# Each failure class on a real cluster, for whoever changes the diagnosis or what it is given.
test-classes: build
	cargo test --locked -p unkind-e2e --test classes --no-run
	UNKIND_BIN="$$(realpath "$(UNKIND)")" tests/with-cluster cargo test --offline -p unkind-e2e --test classes

# The same, and replaces the evidence that test-unit diagnoses.
record-classes:
	UNKIND_RECORD=1 $(MAKE) test-classes

# The lab's own tests, for whoever changes tests/lab.
test-lab:
	tests/lab/check-engine
	tests/lab/exec tests/lab/check-node

# The commit as users install it. INSTALL_FLAGS=--debug reuses the dependencies that are already built.
test-install:
	tests/check-install $(INSTALL_FLAGS)

lint:
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	tests/with-tools lint tests/lint-scripts
