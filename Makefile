# Needs only Go and, for the race detector, a C compiler. Every other program is
# installed on first use; see test/testbed/tools.

WHICH := go run -C test ./testbed/tools/which
NOT_RUN := go run -C test ./testbed/netns/check

# Every Go module in the checkout. Those in test/programs only pin a program's version, and have no code.
ALL_MODULES = $(or $(dir $(shell git ls-files --cached --others --exclude-standard '*go.mod' ':!*/testdata/*')),$(error Run this in a Git checkout))
MODULES = $(filter-out test/programs/%,$(ALL_MODULES))

# $(call in-each,MODULES,COMMAND) runs a command in each module, and stops at the first that fails.
in-each = for module in $(1); do (cd $$module && $(2)) || exit; done

# The race detector makes a test about four times slower. It runs where the product has goroutines: in
# the root module's tests but for those of PURE, and in the controller that e2e and faults start.
PURE := ./internal/sim ./internal/importer
# Each of these packages of test/ keeps two cores busy, so they run one at a time.
HEAVY := ./e2e ./faults ./upgrade ./dashboard ./traefik ./istiod ./flux
# $(call all-but,PACKAGES) lists the other packages of a module.
all-but = $$(go list ./... | grep -Fxv "$$(go list $(1))")

.PHONY: build image dist check compile test test-adapters test-product test-other-modules test-live test-newest-kubernetes upgrade-fixtures fuzz soak bench lint tidy generate demo playground screenshot

build: ## Build bin/plimsoll.
	go build -o bin/ ./cmd/plimsoll

# go test would reuse a result of another module after a change to the docs or manifests, which lie outside it.
check: ## Run go vet and the tests that need no other program.
	$(call in-each,$(MODULES),go vet ./...)
	go test -short ./...
	$(call in-each,$(filter-out ./,$(MODULES)),go test -short -count=1 ./...)

# Two go commands that run at once would each compile the packages that they share.
compile:
	$(call in-each,$(MODULES),go list -export -deps -test ./... >/dev/null)
	go list -race -export -deps -test ./... >/dev/null

GO_TEST := go test -count=1 -timeout 20m

test: compile ## Run every test but those of test-live, on a real control plane where it needs one.
	$(MAKE) -j2 test-adapters test-product test-other-modules
	cd test && PLIMSOLL_TEST_RACE=true $(GO_TEST) -p 1 ./e2e ./faults
	cd test && $(GO_TEST) -p 1 ./upgrade ./dashboard ./traefik
	@$(NOT_RUN)

test-adapters:
	cd test && $(GO_TEST) $(call all-but,$(HEAVY))

test-product:
	$(GO_TEST) -race $(call all-but,$(PURE))
	$(GO_TEST) $(PURE)

# The modules in examples/ start an API server with envtest, which reads the TEST_ASSET variables.
test-other-modules:
	etcd="$$($(WHICH) etcd)" && server="$$($(WHICH) kube-apiserver)" && export TEST_ASSET_ETCD="$$etcd" TEST_ASSET_KUBE_APISERVER="$$server" && \
		$(call in-each,$(filter-out ./ test/,$(MODULES)),$(GO_TEST) ./...)

test-live: ## Play rollouts against a real istiod and a real Flux, each built from source the first time.
	$(WHICH) istiod kustomize-controller
	cd test && $(GO_TEST) -p 1 ./istiod ./flux
	@$(NOT_RUN)

test-newest-kubernetes: export PLIMSOLL_KUBERNETES_VERSION = newest
test-newest-kubernetes: ## Run `make test` on the newest supported Kubernetes, built from source the first time.
	$(WHICH) kube-apiserver kube-controller-manager
	$(MAKE) test

RELEASE_DIR = $(CURDIR)/bin/release-$(or $(RELEASE),$(error Name the release's commit or tag, as in RELEASE=d27119e))

upgrade-fixtures: ## Record what RELEASE stores, for test/upgrade. ONLY=smi/paused picks fixtures.
	git rev-parse --verify '$(RELEASE)^{commit}' && rm -rf '$(RELEASE_DIR)' && mkdir -p '$(RELEASE_DIR)'
	git archive '$(RELEASE)' | tar -x -C '$(RELEASE_DIR)'
	go build -C '$(RELEASE_DIR)' -o plimsoll ./cmd/plimsoll
	go run -C test ./upgrade/record -release='$(RELEASE_DIR)' -out='upgrade/testdata/$(RELEASE)' -only='$(ONLY)'

# Plain `go test -fuzz` spends its time elsewhere: on shrinking each input that reaches new code, for up to
# a minute, and on the coverage counters of every dependency. So only our code and the YAML reader get those.
fuzz-target = go test -C $(1) -gcflags=work=-d=libfuzzer -gcflags=go.yaml.in/yaml/v3=-d=libfuzzer \
	-run '^$$' -timeout 0 $(FUZZFLAGS) -args -test.fuzz=$(2) -test.fuzztime=$(or $(FUZZTIME),1m) \
	-test.fuzzminimizetime=0 -test.fuzzcachedir="$$(go env GOCACHE)/fuzz/plimsoll"

fuzz: ## Fuzz the policy parser and the importers, each target for FUZZTIME. FUZZFLAGS go to go test.
	$(call fuzz-target,internal/policy,FuzzParse)
	$(call fuzz-target,internal/policy,FuzzReadFile)
	$(call fuzz-target,internal/importer,FuzzConvert)
	$(call fuzz-target,internal/importer,FuzzOneValue)

soak: ## Play a million simulated stories. SEED is the first.
	GOGC=800 go test ./internal/sim -v -timeout 0 -count 1 -run TestSeedsKeepThePromises -seeds 1000000 -seed $(or $(SEED),1)

bench: ## Measure the controller on the testbed. BENCH holds flags, such as -deployments=2000.
	@# Without cgo, as the released program is built.
	CGO_ENABLED=0 go run -C test ./bench $(BENCH)

# The linter's cache holds absolute paths. Shared between checkouts, it reports on files that are gone.
lint: export GOLANGCI_LINT_CACHE = $(CURDIR)/bin/lint-cache
lint: ## Run ShellCheck, go vet, golangci-lint, and Biome and tsc on the dashboard's page.
	linter="$$($(WHICH) shellcheck)" && "$$linter" .ci/run $$(git ls-files '*.sh')
	hack/web/npm-run.sh lint
	$(call in-each,$(MODULES),go vet ./...)
	linter="$$($(WHICH) golangci-lint)" && $(call in-each,$(MODULES),"$$linter" run --allow-serial-runners ./...)

# With one version of each library, the tests use what the product ships, and it is compiled once.
tidy: ## Update every go.mod after a change of imports or versions.
	$(call in-each,$(ALL_MODULES),go mod tidy $(TIDYFLAGS))
	@awk '/^\t[^ ]+ v/ { if ($$1 in version && version[$$1] != $$2) { differ = 1; \
		print $$1, "is", version[$$1], "in", file[$$1], "but", $$2, "in", FILENAME "; go get the newer one in both" } \
		version[$$1] = $$2; file[$$1] = FILENAME } END { exit differ }' $(addsuffix go.mod,$(MODULES))

# The generators in hack/ read what the product's own write.
generate: ## Rewrite the generated code and manifests.
	$(call in-each,./ $(filter-out ./,$(MODULES)),go generate ./...)

demo: ## Play rollouts under load. MESH is traefik, or smi, istio, alb or gateway for a stand-in proxy.
	@go run -C test ./demo $(if $(MESH),-mesh=$(MESH))

playground: ## Leave the demo's cluster up until Ctrl-C.
	@go run -C test ./demo $(if $(MESH),-mesh=$(MESH)) -playground

screenshot: ## Take the README's picture of the dashboard again.
	go run -C test ./dashboard/picture $(CURDIR)/docs/pictures/dashboard.png

# By default, the tag that the chart pulls.
image dist: export VERSION := $(or $(VERSION),$(shell sed -n 's/^appVersion: *//p' manifests/chart/Chart.yaml))

image: ## Build the image into dist/, or push it to the repository IMAGE. Needs no Docker.
	hack/packaging/image.sh

dist: ## Build the release archives for Linux and macOS into dist/.
	hack/packaging/dist.sh
