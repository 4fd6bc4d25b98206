BUILD ?= build
JOBS ?= $(shell nproc)
LAUNCHER := $(if $(shell command -v ccache),-DCMAKE_CXX_COMPILER_LAUNCHER=ccache)
CTEST := tests/support/with_postgres.sh ctest --output-on-failure --no-tests=error -j $(JOBS)
NPM_INSTALL := npm install --ignore-scripts --no-package-lock --no-audit --no-fund
SANITIZE := -DCMAKE_CXX_COMPILER=clang++-19 -DCMAKE_BUILD_TYPE=Sanitize
PORTABLE := -DEBB_PORTABLE=ON

# Where Node.js goes on a machine that has none, or too old a one.
NODE_FOLDER := $(abspath $(BUILD))/node
export PATH := $(NODE_FOLDER)/bin:$(PATH)

.PHONY: ebb starlark typescript typescript-tests typescript-example package test-package
.PHONY: docs demo test lint format sanitize asan tsan bench clean

# $(call build,FOLDER,TARGET,CMAKE FLAGS)
define build
	cmake -S . -B $(1) -G Ninja --log-level=WARNING $(LAUNCHER) $(3)
	cmake --build $(1) -j $(JOBS) --target $(2)
endef

ebb:
	@tools/install-packages.sh build
	$(call build,$(BUILD),ebb)

starlark:
	@tools/install-packages.sh build starlark
	$(call build,$(BUILD),ebb)

demo: ebb
	@tools/install-packages.sh demo
	examples/checkout/demo.sh $(BUILD)/ebb

# Debian's Node.js 18 can build the SDK, but not run it.
typescript:
	@tools/install-node.sh $(NODE_FOLDER) || tools/install-packages.sh node
	$(NPM_INSTALL) --prefix sdk/typescript
	npm run build --prefix sdk/typescript

# Without Node.js 20, the tests that need it are reported as skipped.
typescript-tests:
	@if tools/install-node.sh $(NODE_FOLDER); then $(MAKE) --no-print-directory typescript-example; fi
	@tools/install-node.sh $(abspath $(BUILD))/node22 22 || echo "MCP's conformance suite will be skipped."

typescript-example: typescript
	$(NPM_INSTALL) --prefix examples/checkout-typescript
	$(NPM_INSTALL) --prefix examples/stripe
	$(NPM_INSTALL) --prefix tests/mcp
	$(NPM_INSTALL) --prefix tests/authentication

test: typescript-tests
	@tools/install-packages.sh build portable starlark demo test
	$(call build,$(BUILD),all,$(PORTABLE))
	$(CTEST) --test-dir $(BUILD)

package: typescript
	@tools/install-packages.sh build portable starlark package
	$(call build,$(BUILD),ebb portable,$(PORTABLE))
	cd $(BUILD) && rm -f ebb_*.deb ebb-dev_*.deb ebb-starlark_*.deb && cpack
	packaging/pack.sh $(BUILD)/portable/ebb $(BUILD)

# Needs root: it installs the Debian package and removes it again, and makes bare Debian roots for the others.
test-package: package
	@tools/install-packages.sh test-package
	tests/package/deb.sh $(BUILD)/ebb_*.deb $(BUILD)/ebb-starlark_*.deb
	tests/package/bare.sh $(BUILD)
	tests/package/fetched.sh

docs:
	@tools/install-packages.sh docs
	tools/module_reference.py > docs/modules.md

lint: typescript-example
	@tools/install-packages.sh build portable starlark lint
	$(NPM_INSTALL) --prefix tools
	$(NPM_INSTALL) --prefix bench/peers --omit optional
	cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING $(LAUNCHER) $(PORTABLE)
	tools/lint.sh $(BUILD)

format:
	@tools/install-packages.sh lint
	git ls-files '*.cpp' '*.hpp' | xargs clang-format-19 -i

sanitize: asan tsan

asan: SANITIZERS := address,undefined
tsan: SANITIZERS := thread
asan tsan: typescript-tests
	@tools/install-packages.sh build starlark demo test sanitize
	$(call build,build-$@,all,$(SANITIZE) -DEBB_SANITIZERS=$(SANITIZERS))
	tests/support/with_sanitizer_reports.sh build-$@/reports $(CTEST) --test-dir build-$@

# The saga peers need Node.js 22 or later on PATH. Telo is measured if TELO names a command that runs a manifest.
bench: typescript
	@tools/install-packages.sh build portable bench
	$(call build,$(BUILD),ebb portable ledger_bench,$(PORTABLE))
	-$(NPM_INSTALL) --prefix bench/peers
	$(NPM_INSTALL) --prefix tests/mcp
	$(if $(filter mcp,$(or $(WORK),mcp)),EBB=$(abspath $(BUILD))/ebb bench/mcp.py)
	$(if $(filter-out mcp,$(or $(WORK),all)),EBB=$(abspath $(BUILD))/ebb tests/support/with_postgres.sh bench/run.py $(filter-out mcp,$(WORK)))
	$(if $(WORK),,EBB=$(abspath $(BUILD))/ebb tests/support/with_postgres.sh bench/scaling.py)
	$(if $(WORK),,EBB=$(abspath $(BUILD))/ebb bench/growth.py)
	$(if $(WORK),,EBB=$(abspath $(BUILD))/ebb bench/outage.py)
	$(if $(WORK),,EBB=$(abspath $(BUILD))/ebb bench/waiting.py)

clean:
	rm -rf build build-asan build-tsan
