MODULES      := . runtime/prom examples/server internal/bench/peers
TARGETS      := linux/amd64 linux/arm64 darwin/arm64 windows/amd64
LINT_VERSION := v2.15.0
LINT         := $(CURDIR)/bin/$(LINT_VERSION)/golangci-lint
VERSION      ?= $(shell git describe --tags --always --dirty)
TIME         ?= 1m
PACKAGES     ?= ./...
NEWEST_GO    ?= go$(shell go list -m -f '{{.Version}}' go@latest)

# $(call each,COMMAND) runs COMMAND in every module.
each = set -e; for module in $(MODULES); do (cd $$module && $(1)); done

.PHONY: build test test-386 test-arm64 test-newest explore simulate simulate-test simulate-real simulate-chart stress mutants fuzz lint cross bench dist clean

build: ## type-check every module, and build bin/magpie
	$(call each,go build -o /dev/null ./...)
	go build -o bin/ ./cmd/magpie

test: explore simulate-test ## every test, without and with the race detector
	$(call each,go test ./...)
	go test -vet=off -race ./...
	cd runtime/prom && go test -vet=off -race ./...

explore: ## the deque and the scheduler under every schedule with up to two preemptions
	go test -tags explore -run Explore ./deque ./internal/sched ./forkjoin/graph ./internal/executor/stream

simulate: ## speed-up on a model of up to 192 cores; ROWS selects some, STALLS=5 lists the hot lines
	@go run -tags simulate ./internal/check/simulate/table -run '$(ROWS)' $(if $(CORES),-cores $(CORES)) $(if $(STALLS),-stalls $(STALLS))

simulate-test: ## a few of those rows, each against a floor, so that a new hot line fails
	go test -tags simulate ./internal/check/simulate/table

simulate-real: ## the model beside real runs of the same programs, at 2 workers
	@mkdir -p bin && go run ./internal/check/simulate/table -run '$(ROWS)' -json bin/real.json
	@go run -tags simulate ./internal/check/simulate/table -beside bin/real.json

simulate-chart: ## redraw docs/charts/scaling.svg
	@mkdir -p bin && go run -tags simulate ./internal/check/simulate/table -run '^(For|Fold|IndexFunc|Join|Scope|Graph|keyed.Reduce),|callers' \
		-cores 1,16,32,64,96,128,192 -json bin/curves.json
	cd internal/bench/peers && go run ./scaling $(CURDIR)/docs/charts/scaling.svg < $(CURDIR)/bin/curves.json

test-386: ## the tests with 32-bit words
	GOARCH=386 go test -vet=off ./...

test-arm64: ## the deque, scheduler and sort tests on arm64; needs Debian's qemu-user
	GOARCH=arm64 go test -exec qemu-aarch64 ./deque ./forkjoin/... ./internal/check/stress ./internal/sched/... ./internal/sort/...

test-newest: ## the tests of PACKAGES on the newest Go release, whose compiler may inline differently
	GOTOOLCHAIN=$(NEWEST_GO) go test $(PACKAGES)

stress: ## random programs for TIME each, without and with the race detector
	STRESS_TIME=$(TIME) go test -count=1 -timeout 0 ./internal/check/stress
	STRESS_TIME=$(TIME) go test -count=1 -timeout 0 -race ./internal/check/stress

mutants: ## check that the tests catch each of a list of real bugs
	go run ./internal/check/mutants

fuzz: ## each fuzz target for TIME
	set -e; git grep -o '^func Fuzz[A-Za-z0-9]*' -- '*_test.go' | while IFS=': ' read -r file _ target; do \
		go test -run '^$$' -fuzz "^$$target$$" -fuzztime $(TIME) ./$$(dirname $$file); done

lint: $(LINT) ## golangci-lint on all code, tests too
	$(call each,$(LINT) run ./...)
	$(LINT) run --build-tags explore ./deque ./internal/sched ./internal/sched/shim ./forkjoin/graph
	$(LINT) run --build-tags simulate ./internal/check/simulate/... ./internal/sched/shim

$(LINT):
	GOBIN=$(dir $@) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

cross: ## build for the other platforms, unoptimised to save time
	set -e; for target in $(filter-out linux/amd64,$(TARGETS)) js/wasm; do GOOS=$${target%/*} GOARCH=$${target#*/} go build -gcflags='all=-N -l -dwarf=false' ./...; done

bench: ## time Magpie beside its peers, and rewrite the figures in the docs; ROWS selects some
	cd internal/bench/peers && go run . $(if $(ROWS),-run '$(ROWS)')

dist: ## an archive of the CLI for each platform, in dist/
	set -e; for target in $(TARGETS); do \
		name=magpie-$(VERSION)-$${target%/*}-$${target#*/}; \
		CGO_ENABLED=0 GOOS=$${target%/*} GOARCH=$${target#*/} \
			go build -trimpath -ldflags '-s -w -X main.version=$(VERSION)' -o dist/$$name/ ./cmd/magpie; \
		cp docs/cli.md docs/bench.md dist/$$name/; \
		tar -C dist -czf dist/$$name.tar.gz $$name; rm -r dist/$$name; done

clean:
	rm -rf bin dist
