//go:build go1.25

package storetest

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/firnid/firn/assigner"
)

// flaws maps each mistake that flawed can make to the check that must catch it.
var flaws = map[string]string{
	"clock in seconds":            "ClockIsTheTimeAndMoves",
	"clock in local time":         "ClockIsTheTimeAndMoves",
	"missing is an error":         "NewNamespaceIsEmpty",
	"pin overwrites":              "FirstPinStays",
	"create overwrites":           "FirstCreateStays",
	"second create fails":         "FirstCreateStays",
	"reads are cached":            "FirstCreateStays",
	"until is 32 bits":            "RecordsComeBackWhole",
	"times in seconds":            "RecordsComeBackWhole",
	"list has one page":           "ListHasEveryRecord",
	"list stops at 1024":          "ListHasEveryRecord",
	"swap ignores owner":          "SwapComparesOwnerAndUntil",
	"swap ignores until":          "SwapComparesOwnerAndUntil",
	"swap compares floats":        "SwapComparesOwnerAndUntil",
	"swap compares all fields":    "SwapComparesOwnerAndUntil",
	"swap always says yes":        "SwapComparesOwnerAndUntil",
	"swap always says no":         "SwapIsReported",
	"swap inserts":                "SwapCreatesNothing",
	"namespace ignores case":      "NamespacesAreDistinct",
	"namespace is cut":            "NamespacesAreDistinct",
	"namespace loses slashes":     "NamespacesAreDistinct",
	"list matches by prefix":      "NamespacesAreDistinct",
	"pin is not atomic":           "RacingPinsAgree",
	"create is not atomic":        "RacingClaimsHaveOneWinner",
	"swap is not atomic":          "RacingClaimsHaveOneWinner",
	"an error reads as missing":   "EndedContextMisleadsNoCall",
	"an ended context hangs":      "EndedContextMisleadsNoCall",
	"release is dropped":          "GeneratorsNeverCollide",
	"release forgets until":       "ImportsNeverCollide",
	"identifying ignores owner":   "SwapAndIdentifySwaps",
	"server has no time":          "ServerIsDescribed",
	"server differs each time":    "ServerIsDescribed",
	"server starts in local time": "ServerIsDescribed",
	"namespace is trimmed":        "FenceComesBackWhole",
	"owner is cut":                "FenceComesBackWhole",
}

// Sound has no flaw.
var Sound assigner.Store = newFlawed("")

// Fake time makes the races certain and the timeouts free.
func TestEveryFlawIsCaught(t *testing.T) {
	caught, checks := map[string]bool{}, slices.Concat(checks, failoverChecks)
	for flaw, name := range flaws {
		caught[name] = true
		c := checks[slices.IndexFunc(checks, func(c check) bool { return c.name == name })]
		synctest.Test(t, func(t *testing.T) {
			time.Sleep(30 * 365 * 24 * time.Hour) // into the default layout's years
			sound, broken := newFlawed(""), newFlawed(flaw)
			defer close(broken.hang)
			if why := failure(t, c, sound); why != "" {
				t.Errorf("%s fails a sound store: %s", name, why)
			}
			if failure(t, c, broken) == "" {
				t.Errorf("%s passes a store in which %s", name, flaw)
			}
		})
	}
	if len(caught) != len(checks) {
		t.Errorf("only %d of the %d checks are seen to fail", len(caught), len(checks))
	}
}

// failure returns why a check fails on a store, or "".
func failure(t *testing.T, c check, store assigner.Store) string {
	r, done := &recorder{TB: t}, make(chan struct{})
	go func() {
		defer close(done)
		c.run(r, store, store)
	}()
	<-done
	return r.failure
}

// A recorder ends a check at its failure, and lets the test go on.
type recorder struct {
	testing.TB
	failure string
}

func (r *recorder) Fatalf(format string, args ...any) {
	r.failure = fmt.Sprintf(format, args...)
	runtime.Goexit()
}

// flawed is a store in memory with at most one mistake.
type flawed struct {
	flaw string
	hang chan struct{}

	mu             sync.Mutex
	layouts        map[string]string
	records, cache map[key]assigner.Record
	gaps           int
}

type key struct {
	namespace string
	worker    int
}

func newFlawed(flaw string) *flawed {
	return &flawed{
		flaw: flaw, hang: make(chan struct{}),
		layouts: map[string]string{}, records: map[key]assigner.Record{}, cache: map[key]assigner.Record{},
	}
}

func (f *flawed) key(namespace string, worker int) key {
	switch f.flaw {
	case "namespace ignores case":
		namespace = strings.ToLower(namespace)
	case "namespace is trimmed":
		namespace = strings.TrimSpace(namespace)
	case "namespace is cut":
		namespace = namespace[:min(len(namespace), 127)]
	case "namespace loses slashes":
		namespace = strings.ReplaceAll(namespace, "/", "_")
	}
	return key{namespace, worker}
}

// gap lets other calls in between a check and its write, each for longer than the last.
func (f *flawed) gap(flaw string) {
	if f.flaw == flaw {
		f.gaps++
		pause := time.Duration(f.gaps) * time.Millisecond
		f.mu.Unlock()
		defer f.mu.Lock()
		time.Sleep(pause)
	}
}

func (f *flawed) put(k key, r assigner.Record) {
	switch f.flaw {
	case "until is 32 bits":
		r.Until = int64(int32(r.Until))
	case "release forgets until":
		r.Until *= int64(min(len(r.Owner), 1))
	case "owner is cut":
		r.Owner = r.Owner[:min(len(r.Owner), 32)]
	case "times in seconds":
		r.Renewed = r.Renewed.Truncate(time.Second)
	}
	f.records[k] = r
}

func (f *flawed) Now(ctx context.Context) (time.Time, error) {
	switch {
	case f.flaw == "clock in seconds":
		return time.Now().Truncate(time.Second), nil
	case f.flaw == "clock in local time":
		return time.Now().Add(time.Hour), nil
	case f.flaw == "an ended context hangs" && ctx.Err() != nil:
		<-f.hang
	}
	return time.Now(), nil
}

func (f *flawed) Layout(_ context.Context, namespace string) (string, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.layouts[namespace], nil
}

func (f *flawed) Pin(_ context.Context, namespace, layout string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.layouts[namespace] == "" || f.flaw == "pin overwrites" {
		f.gap("pin is not atomic")
		f.layouts[namespace] = layout
	}
	return nil
}

func (f *flawed) List(_ context.Context, namespace string) (records []assigner.Record, _ error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for k, r := range f.records {
		switch {
		case f.flaw == "list has one page" && len(records) == 100, f.flaw == "list stops at 1024" && k.worker >= 1024:
		case k == f.key(namespace, k.worker), f.flaw == "list matches by prefix" && strings.HasPrefix(k.namespace, namespace+":"):
			records = append(records, r)
		}
	}
	return records, nil
}

func (f *flawed) Get(ctx context.Context, namespace string, worker int) (assigner.Record, bool, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	k := f.key(namespace, worker)
	r, found := f.records[k]
	switch old, cached := f.cache[k]; {
	case f.flaw == "missing is an error" && !found:
		return r, false, errors.New("no rows")
	case f.flaw == "an error reads as missing" && ctx.Err() != nil:
		found = false
	case f.flaw == "reads are cached" && cached:
		r = old
	case found:
		f.cache[k] = r
	}
	return r, found, nil
}

func (f *flawed) Create(_ context.Context, namespace string, r assigner.Record) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	k := f.key(namespace, r.Worker)
	if _, found := f.records[k]; !found || f.flaw == "create overwrites" {
		f.gap("create is not atomic")
		f.put(k, r)
	} else if f.flaw == "second create fails" {
		return errors.New("duplicate key")
	}
	return nil
}

func (f *flawed) Swap(_ context.Context, namespace string, old, next assigner.Record) (bool, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	k := f.key(namespace, old.Worker)
	r, found := f.records[k]
	owner := r.Owner == old.Owner || f.flaw == "swap ignores owner"
	until := r.Until == old.Until || f.flaw == "swap ignores until" || f.flaw == "swap compares floats" && float32(r.Until) == float32(old.Until)
	if !found && f.flaw != "swap inserts" || !owner || !until || f.flaw == "swap compares all fields" && r != old {
		return f.flaw == "swap always says yes", nil
	}
	f.gap("swap is not atomic")
	if f.flaw != "release is dropped" || next.Owner != "" {
		f.put(k, next)
	}
	return f.flaw != "swap always says no", nil
}

func (f *flawed) SwapAndIdentify(ctx context.Context, namespace string, old, next assigner.Record) (bool, assigner.Server, error) {
	server := assigner.Server{ID: "only", Now: time.Now()}
	switch f.flaw {
	case "identifying ignores owner":
		stored, _, _ := f.Get(ctx, namespace, old.Worker)
		old.Owner = stored.Owner
	case "server has no time":
		server.Now = time.Time{}
	case "server differs each time":
		server.ID = server.Now.String()
	case "server starts in local time":
		server.Started = server.Now.Add(time.Hour)
	}
	swapped, err := f.Swap(ctx, namespace, old, next)
	return swapped, server, err
}
