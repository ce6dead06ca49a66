// Package kvtest has the tests that the key-value stores share beyond storetest,
// which sees neither a store's bytes nor its network.
package kvtest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/snowflake"
)

// OpensDump gives put each key and value of testdata/format1.json in order, and checks
// what store makes of them. The file is what the first release wrote; never change it.
func OpensDump(t *testing.T, store assigner.Store, put func(key, value string)) {
	t.Helper()
	var dump map[string]string
	text, err := os.ReadFile("testdata/format1.json")
	if err = errors.Join(err, json.Unmarshal(text, &dump)); err != nil {
		t.Fatal(err)
	}
	for _, key := range slices.Sorted(maps.Keys(dump)) {
		put(key, dump[key])
	}

	const want = `0 released web-1 101 2026-03-01T12:00:00.123Z 2026-03-01T12:00:10.123Z until 2026-03-01T12:00:12.124Z
7 expired web-2 202 2026-03-01T12:00:00.123Z 2026-03-01T12:00:10.123Z until 2026-03-01T12:00:40.124Z
1023 held web-3 303 2026-03-01T12:00:00.123Z 2026-03-01T12:00:10.123Z until 2070-01-01T00:00:00.001Z
`
	for _, namespace := range []string{"default", "Orders/欧洲"} {
		in := assigner.WithNamespace(namespace)
		roster, err := assigner.StoreWorkers(t.Context(), store, in)
		var got strings.Builder
		for _, w := range roster.Workers {
			fmt.Fprintln(&got, w.Worker, w.State, w.Host, w.PID,
				w.Claimed.Format(time.RFC3339Nano), w.Renewed.Format(time.RFC3339Nano), "until", w.Until.Format(time.RFC3339Nano))
		}
		if err != nil || got.String() != want || roster.Layout.String() != snowflake.Twitter().String() {
			t.Fatalf("namespace %q has the layout %v, the error %v and the workers\n%swant\n%s", namespace, roster.Layout, err, &got, want)
		}
		g, err := assigner.OpenStore(t.Context(), store, in, assigner.WithWorkers(7, 7))
		if err != nil {
			t.Fatal(err)
		}
		_, err = g.Next(t.Context())
		if err = errors.Join(err, g.Close()); err != nil {
			t.Fatalf("take over the expired worker of %q: %v", namespace, err)
		}
	}
}

// ReturnsWhenStalled checks that every call of a store behind relay returns when its
// context is cancelled in mid-flight, and that the store works again afterwards. The
// store's client must not time out by itself.
func ReturnsWhenStalled(t *testing.T, store assigner.Store, relay *testdb.Relay) {
	t.Helper()
	const namespace = "stalled"
	free := assigner.Record{Worker: 1}
	calls := map[string]func(context.Context) error{
		"Now":    func(ctx context.Context) error { _, err := store.Now(ctx); return err },
		"Layout": func(ctx context.Context) error { _, err := store.Layout(ctx, namespace); return err },
		"Pin":    func(ctx context.Context) error { return store.Pin(ctx, namespace, "{}") },
		"List":   func(ctx context.Context) error { _, err := store.List(ctx, namespace); return err },
		"Get":    func(ctx context.Context) error { _, _, err := store.Get(ctx, namespace, 1); return err },
		"Create": func(ctx context.Context) error { return store.Create(ctx, namespace, free) },
		"Swap":   func(ctx context.Context) error { _, err := store.Swap(ctx, namespace, free, free); return err },
	}
	relay.Set(testdb.Stall)
	rescue := time.AfterFunc(20*time.Second, func() { relay.Set(testdb.Healthy) })
	for name, call := range calls {
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(20*time.Millisecond, cancel)
		if err := call(ctx); !errors.Is(err, context.Canceled) {
			t.Errorf("%s returned %v; want the context's error", name, err)
		}
	}
	if !rescue.Stop() {
		t.Error("a call waited for the network")
	}
	relay.Set(testdb.Healthy)
	for name, call := range calls {
		if err := call(t.Context()); err != nil {
			t.Errorf("after the stall, %s: %v", name, err)
		}
	}
}

// WantError fails the test unless err mentions every part.
func WantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v; want one with %q", err, part)
		}
	}
}
