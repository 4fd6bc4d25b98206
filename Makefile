BUILD ?= build
JOBS ?= $(shell nproc)
LAUNCHER := $(if $(shell command -v ccache),-DCMAKE_CXX_COMPILER_LAUNCHER=ccache)
CTEST := tests/support/with_postgres.sh ctest --output-on-failure --no-tests=error -j $(JOBS)
SANITIZE := -DCMAKE_CXX_COMPILER=clang++-19 -DCMAKE_BUILD_TYPE=Sanitize

.PHONY: ebb demo test lint format sanitize asan tsan bench clean

# $(call build,FOLDER,TARGET,CMAKE FLAGS)
define build
	cmake -S . -B $(1) -G Ninja --log-level=WARNING $(LAUNCHER) $(3)
	cmake --build $(1) -j $(JOBS) --target $(2)
endef

ebb:
	@tools/install-packages.sh build
	$(call build,$(BUILD),ebb)

demo: ebb
	@tools/install-packages.sh demo
	examples/checkout/demo.sh $(BUILD)/ebb

test:
	@tools/install-packages.sh build demo test
	$(call build,$(BUILD),all)
	$(CTEST) --test-dir $(BUILD)

lint:
	@tools/install-packages.sh build lint
	cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING $(LAUNCHER)
	tools/lint.sh $(BUILD)

format:
	@tools/install-packages.sh lint
	git ls-files '*.cpp' '*.hpp' | xargs clang-format-19 -i

sanitize: asan tsan

asan: SANITIZERS := address,undefined
tsan: SANITIZERS := thread
asan tsan:
	@tools/install-packages.sh build demo test sanitize
	$(call build,build-$@,all,$(SANITIZE) -DEBB_SANITIZERS=$(SANITIZERS))
	tests/support/with_sanitizer_reports.sh build-$@/reports $(CTEST) --test-dir build-$@

# The saga peers need Node.js 20 or later. Telo is measured if TELO names a command that runs a manifest.
bench:
	@tools/install-packages.sh build bench
	$(call build,$(BUILD),ebb ledger_bench)
	-npm install --prefix bench/peers --ignore-scripts --no-package-lock --no-audit --no-fund
	EBB=$(abspath $(BUILD))/ebb tests/support/with_postgres.sh bench/run.py $(WORK)
	$(if $(WORK),,EBB=$(abspath $(BUILD))/ebb bench/growth.py)

clean:
	rm -rf build build-asan build-tsan
