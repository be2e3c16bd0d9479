# Each target installs what it needs and skips what is there. docs/lab.md says where clusters come from.
CARGO_TARGET_DIR ?= target
UNKIND = $(CARGO_TARGET_DIR)/debug/unkind

.PHONY: bench test-arm64 build demo test test-unit test-cluster test-slow test-explore test-upgrades test-races test-soak test-classes record-classes record-health test-lab test-install lint
# A compiler beside a cluster upsets its timing.
.NOTPARALLEL:

# Everything is fetched and compiled before the lab is entered, as the lab has no network.
build:
	cargo build --locked

demo: build
	tests/with-cluster "$(UNKIND)" run suites/demo.yaml

# The cluster tests of `make test`, which takes under ten minutes on two cores. All others belong to `test-slow`.
QUICK = action:: api_proxy:: incidents::on_one_node machine:: recovery:: reset::each_attempt verdicts::

test: test-unit test-cluster

test-unit:
	tests/with-tools test cargo test --locked

test-cluster:
	tests/cluster-test $(QUICK)

test-slow:
	tests/cluster-test $(addprefix --skip ,$(QUICK))

test-arm64:
	tests/arm64/test

# The release that `explore` is measured beside.
EARLIER ?= 05edfc7
EARLIER_BIN = $(CARGO_TARGET_DIR)/$(EARLIER)/target/release/unkind
$(EARLIER_BIN):
	mkdir -p "$(CARGO_TARGET_DIR)/$(EARLIER)"
	git archive $(EARLIER) | tar -x -C "$(CARGO_TARGET_DIR)/$(EARLIER)"
	cd "$(CARGO_TARGET_DIR)/$(EARLIER)" && cargo build --locked --release --target-dir target

# `make bench PARTS=proxies` measures one part. docs/performance.md has the method.
bench: $(if $(filter explore,$(or $(PARTS),explore)),$(EARLIER_BIN))
	cargo build --locked --release
	UNKIND_EARLIER_BIN="$$(realpath -m "$(EARLIER_BIN)")" UNKIND_BIN="$$(realpath "$(CARGO_TARGET_DIR)/release/unkind")" tests/with-tools bench tests/with-cluster tests/bench/bench.py $(PARTS)

# `explore` on both twins of five incidents and of suites/charts, on a new chart and on manifests. Too slow for `test`.
test-explore:
	UNKIND_TEST_TARGET=explore tests/cluster-test charts::
	UNKIND_TEST_TARGET=explore tests/cluster-test incidents::

# `explore` on suites/operator, sound and with each of its flaws.
.PHONY: test-operators
test-operators:
	UNKIND_TEST_TARGET=explore tests/cluster-test operators::

# Each twin of suites/upgrades ten times, and what the downtime probe measures of a known outage and of none.
test-upgrades: build
	tests/with-cluster "$(UNKIND)" run suites/upgrades --repeat 10 --no-recovery
	tests/with-cluster "$(UNKIND)" run tests/suites/upgrades/stranded.yaml tests/suites/upgrades/*-under-fault.yaml
	tests/with-cluster tests/check-downtime "$(UNKIND)"

# Each twin of suites/races ten times, all the races at once, and a long pause of the controllers.
test-races:
	tests/cluster-test --ignored races::

# The platform check's twins on a real node, and `platforms` in `run`.
.PHONY: test-platforms
test-platforms:
	cargo test --locked --workspace --test platform --no-run
	tests/with-tools test tests/with-cluster cargo test --locked --offline --workspace --test platform -- --ignored --test-threads 1

# 100 attempts, none of which may fail. `JOBS=3` runs them side by side.
test-soak: build
	tests/with-cluster tests/soak "$(UNKIND)" --jobs $(or $(JOBS),1)

# Each failure class on a real cluster, for whoever changes the diagnosis or what it is given.
test-classes:
	UNKIND_TEST_TARGET=classes tests/cluster-test

# The same, and replaces the evidence that test-unit diagnoses.
record-classes:
	UNKIND_RECORD=1 $(MAKE) test-classes

# The health check's suites on a real cluster, whose journals replace those that test-unit replays.
record-health: build
	tests/record-journals tests/suites/health tests/suites/health-recorded --no-recovery
	cargo test --locked -p unkind-core --test journals

# The lab's own tests, for whoever changes tests/lab.
test-lab:
	tests/lab/check-engine
	tests/lab/exec tests/lab/check-node

# CI has Helm 4 and containerd 2. These run what depends on them with the versions before.
.PHONY: test-helm-3 test-containerd-1.7
test-helm-3: export UNKIND_HELM = 3
test-helm-3: build
	tests/with-cluster "$(UNKIND)" run suites/demo.yaml tests/suites/helm-3
	tests/cluster-test incidents:: init::
	$(MAKE) test-explore

test-containerd-1.7:
	UNKIND_CONTAINERD=1.7 tests/cluster-test images:: redirect:: reset::each_attempt

# Root Docker on cgroup v2, in an emulated machine. `make test-vm STORES=overlay2` tries one image store.
.PHONY: test-vm
test-vm: build
	tests/vm/run "$(UNKIND)" $(STORES)

# The commit as users install it. INSTALL_FLAGS=--debug reuses the dependencies that are already built.
test-install:
	tests/check-install $(INSTALL_FLAGS)

lint:
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	tests/with-tools lint tests/lint-scripts
