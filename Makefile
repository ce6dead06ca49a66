# TESTFLAGS goes to "go test", for example: make test TESTFLAGS=-race
TESTFLAGS ?=

# Property tests run on a fixed seed; RAPID_SEED=0 draws a new one.
export RAPID_SEED ?= 1

MODULES = . cmd cmd/firn/e2e entid/extension examples integration

.PHONY: test test-all test-oldest test-vitess test-install simulate bench bench-keys lint generate tidy pin check-pin release

# These kill, stall and promote real servers and processes, or build other programs.
SLOW_TESTS = /cmd/firnvet/e2e|/integration/(assigner/rawsql|.*/(faults|failover)|sqldb/sqlite|entid/ecosystem|entgql|manual|migrations|webapp)

# RUN_TESTS tests the packages that are piped to it, and lists what was skipped. "make lint" vets them.
RUN_TESTS = { export FIRN_TEST_SKIPS="$$(mktemp)"; status=0; \
	xargs go test -vet=off -count=1 -timeout 20m -p 4 $(TESTFLAGS) || status=1; \
	sort -u "$$FIRN_TEST_SKIPS" | sed 's/^/skipped: /'; rm "$$FIRN_TEST_SKIPS"; \
	exit $$status; }

# Tests every module, on SQLite and on whichever servers are installed.
# The longest package goes first, so that it does not end alone.
test:
	@go list ./cmd/firn/e2e work | grep -vE '$(SLOW_TESTS)' | $(RUN_TESTS)

# Adds the slow suites.
test-all: test
	@go list work | grep -E '$(SLOW_TESTS)' | $(RUN_TESTS)

# Tests the library with the versions in the root go.mod. Put Go 1.24 first in PATH.
test-oldest:
	.ci/oldest

# Tests on a Vitess cluster with two shards, which needs MySQL 8 and ZooKeeper. The first run builds
# Vitess from its own module, which takes minutes.
FIRN_TOOLS ?= /var/tmp/firn-tools
VITESS = v0.24.4
VITESS_BIN = $(FIRN_TOOLS)/vitess-$(VITESS)/bin
test-vitess:
	@test -x $(VITESS_BIN)/vtctldclient -a -x $(VITESS_BIN)/vtgate -a -x $(VITESS_BIN)/vttablet || { \
		export GOWORK=off CGO_ENABLED=0 && go -C / mod download vitess.io/vitess@$(VITESS) && \
		go -C "$$(go env GOMODCACHE)/vitess.io/vitess@$(VITESS)" build -ldflags=-s -o $(VITESS_BIN)/ \
			./go/cmd/vtctldclient ./go/cmd/vtgate ./go/cmd/vttablet; }
	FIRN_TEST_STRICT=1 FIRN_TEST_VITESS=$(VITESS_BIN) go test -count=1 -timeout 20m ./integration/vitess $(TESTFLAGS)

# Runs the lease simulation on a million seeds; "make test" runs 2,000.
simulate:
	go test -count=1 -timeout 0 -run 'TestSimulation$$' ./assigner -sim.seeds 1000000

# Times Firn beside its peers, into bench.txt. It needs a quiet machine, wrk and GNU time.
BENCH = go -C integration test ./bench -run '^$$' -timeout 0
SLOW = ^Benchmark(Load|Open|Command|Serve|Sustained|SegmentUncached|GORMCalls|EntScale)
RATIOS = ^Benchmark(Insert|Function|BesideAutoIncrement)
bench:
	$(BENCH) -bench . -skip '$(SLOW)|$(RATIOS)|^BenchmarkKeys' -benchtime 200ms -count 4 >bench.txt
	$(BENCH) -bench '$(SLOW)' -benchtime 1s >>bench.txt
	$(BENCH) -bench '$(RATIOS)' -benchtime 5s >>bench.txt
	go -C integration tool benchstat -table .config -col /impl ../bench.txt
	go -C integration run ./bench/chart <bench.txt >docs/speed.svg

# Compares kinds of key on three million rows each.
bench-keys:
	$(BENCH) -bench Keys -benchtime 1x

# Each checkout has its own cache: a shared one replays findings under the paths of another, unfiltered.
lint: export GOLANGCI_LINT_CACHE = $(CURDIR)/.cache/golangci-lint
lint:
	go build work && go vet work
	for module in $(MODULES); do (cd $$module && golangci-lint run) || exit; done

# Ent formats its files in parallel, and picks a wrong import if it reads one that is half written.
generate:
	GOMAXPROCS=1 GOFLAGS="$$(go env GOFLAGS) -p=2" go generate work

# "go install" refuses a module with a replace, so cmd requires the library at a commit.
# FROM_CLONE makes Go read that commit from this repository, with no network.
FROM_CLONE = GOWORK=off GOPRIVATE=github.com/firnid/firn GIT_CONFIG_COUNT=1 \
	GIT_CONFIG_KEY_0='url.file://$(CURDIR).insteadOf' GIT_CONFIG_VALUE_0=https://github.com/firnid/firn

tidy:
	for module in $(MODULES); do $(FROM_CLONE) go -C $$module mod tidy || exit; done

# Moves that requirement to HEAD. Run it after you commit a change to the library.
pin:
	$(FROM_CLONE) go -C cmd get github.com/firnid/firn@$$(git rev-parse HEAD)
	$(FROM_CLONE) go -C cmd mod tidy

# Fails if cmd requires a library that differs from the working tree's.
check-pin:
	@pinned=$$(go -C cmd mod edit -print | sed -n 's|.*github.com/firnid/firn v.*-||p'); \
	git diff --stat --exit-code $$pinned -- go.mod '*.go' '*.sql' ':!*_test.go' $(patsubst %,':!%',$(filter-out .,$(MODULES))) || \
		{ echo 'The library has changed since the commit that cmd requires: commit it, and run "make pin".' >&2; exit 1; }

# Installs the commands from this repository's git URL, as a user would.
test-install:
	$(FROM_CLONE) CGO_ENABLED=0 GOBIN="$(CURDIR)/dist" go install github.com/firnid/firn/cmd/...@$$(git rev-parse HEAD)
	dist/firn --version

# Builds the commands into dist/ as "go install" would, from the pinned library.
PLATFORMS = linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
release:
	for platform in $(PLATFORMS); do \
		$(FROM_CLONE) CGO_ENABLED=0 GOOS=$${platform%/*} GOARCH=$${platform#*/} \
			go -C cmd build -trimpath -ldflags=-s -o "$(CURDIR)/dist/$${platform%/*}-$${platform#*/}/" ./firn ./firnvet || exit; \
	done
