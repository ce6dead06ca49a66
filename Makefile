# TESTFLAGS goes to "go test", for example: make test TESTFLAGS=-race
TESTFLAGS ?=

# Property tests run on a fixed seed; RAPID_SEED=0 draws a new one.
export RAPID_SEED ?= 1

.PHONY: test simulate bench bench-keys lint generate

# Tests every module, on SQLite and on whichever servers are installed.
test:
	@export FIRN_TEST_SKIPS="$$(mktemp)"; status=0; \
	go test -count=1 -p 4 $(TESTFLAGS) work || status=1; \
	sort -u "$$FIRN_TEST_SKIPS" | sed 's/^/skipped: /'; rm "$$FIRN_TEST_SKIPS"; \
	exit $$status

# Runs the lease simulation on a million seeds; "make test" runs 2,000.
simulate:
	go test -count=1 -timeout 0 -run 'TestSimulation$$' ./assigner -sim.seeds 1000000

# Times Firn beside its peers, into bench.txt. It needs a quiet machine, wrk and GNU time.
BENCH = go -C integration test ./bench -run '^$$' -timeout 0
SLOW = ^Benchmark(Insert|Load|Open|Command|Serve|Sustained|SegmentUncached|Keys)
bench:
	$(BENCH) -bench . -skip '$(SLOW)' -benchtime 300ms -count 6 >bench.txt
	$(BENCH) -bench '$(SLOW)' -skip Keys -benchtime 2s >>bench.txt
	go -C integration tool benchstat -table .config -col /impl ../bench.txt
	go -C integration run ./bench/chart <bench.txt >docs/speed.svg

# Compares kinds of key on three million rows each.
bench-keys:
	$(BENCH) -bench Keys -benchtime 1x

MODULES = . cmd examples integration

lint:
	go build work && go vet work
	for module in $(MODULES); do (cd $$module && golangci-lint run) || exit; done

generate:
	go generate work
