BUILD ?= build
JOBS ?= $(shell nproc)
LAUNCHER := $(if $(shell command -v ccache),-DCMAKE_CXX_COMPILER_LAUNCHER=ccache)
CTEST := tests/support/with_postgres.sh ctest --output-on-failure --no-tests=error -j $(JOBS)
NPM_INSTALL := npm install --ignore-scripts --no-package-lock --no-audit --no-fund
SANITIZE := -DCMAKE_CXX_COMPILER=clang++-19 -DCMAKE_BUILD_TYPE=Sanitize

.PHONY: ebb package test-package docs demo test lint format sanitize asan tsan bench clean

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

package: ebb
	@tools/install-packages.sh package
	cd $(BUILD) && rm -f ebb_*.deb && cpack

# Needs root: it installs the package, and removes it again.
test-package: package
	tests/package/deb.sh $(BUILD)/ebb_*.deb
	tests/package/fetched.sh

docs:
	@tools/install-packages.sh docs
	tools/module_reference.py > docs/modules.md

lint:
	@tools/install-packages.sh build lint $(if $(shell command -v npm),,node)
	$(NPM_INSTALL) --prefix tools
	$(NPM_INSTALL) --prefix bench/peers --omit optional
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

# The saga peers need Node.js 22 or later. Telo is measured if TELO names a command that runs a manifest.
bench:
	@tools/install-packages.sh build bench
	$(call build,$(BUILD),ebb ledger_bench)
	-$(NPM_INSTALL) --prefix bench/peers
	EBB=$(abspath $(BUILD))/ebb tests/support/with_postgres.sh bench/run.py $(WORK)
	$(if $(WORK),,EBB=$(abspath $(BUILD))/ebb tests/support/with_postgres.sh bench/scaling.py)
	$(if $(WORK),,EBB=$(abspath $(BUILD))/ebb bench/growth.py)
	$(if $(WORK),,EBB=$(abspath $(BUILD))/ebb bench/outage.py)
	$(if $(WORK),,EBB=$(abspath $(BUILD))/ebb bench/waiting.py)

clean:
	rm -rf build build-asan build-tsan
