package nacos_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/assigner/nacosstore"
	"github.com/firnid/firn/assigner/storetest"
	"github.com/firnid/firn/integration/internal/kvtest"
	"github.com/firnid/firn/integration/internal/nacostest"
	"github.com/firnid/firn/integration/internal/testdb"
)

const user, password = "firn", "s3cret &=+%é"

var login = nacosstore.WithLogin(user, password)

func open(t *testing.T, address string, opts ...nacosstore.Option) assigner.Store {
	t.Helper()
	store, err := nacosstore.New(t.Context(), address, opts...)
	if err != nil {
		t.Fatal(err)
	}
	return store
}

// each runs f on every supported version and database.
func each(t *testing.T, f func(*testing.T, nacostest.Config)) {
	t.Parallel()
	for name, config := range map[string]nacostest.Config{
		"2.3.2 on MySQL": {Version: nacostest.V232},
		"2.3.2 on Derby": {Version: nacostest.V232, Derby: true},
		"3 on MySQL":     {Version: nacostest.V3},
		"3 on Derby":     {Version: nacostest.V3, Derby: true},
	} {
		config.User, config.Password = user, password
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f(t, config)
		})
	}
}

func key(dataID string) nacostest.Key {
	return nacostest.Key{Tenant: "firn", Group: "FIRN", DataID: dataID}
}

func TestConformance(t *testing.T) {
	each(t, func(t *testing.T, config nacostest.Config) {
		server := nacostest.Start(t, config)
		storetest.Run(t, func(t *testing.T) assigner.Store { return open(t, server.URL, login) })
	})
}

func TestConformanceOnARealServer(t *testing.T) {
	address := os.Getenv("FIRN_TEST_NACOS")
	if address == "" {
		t.Skip("FIRN_TEST_NACOS names no server")
	}
	opts := []nacosstore.Option{nacosstore.WithNamespaceID("firn-test")}
	if user := os.Getenv("FIRN_TEST_NACOS_USER"); user != "" {
		opts = append(opts, nacosstore.WithLogin(user, os.Getenv("FIRN_TEST_NACOS_PASSWORD")))
	}
	storetest.Run(t, func(t *testing.T) assigner.Store { return open(t, address, opts...) })
}

func TestOpensTheFirstFormat(t *testing.T) {
	each(t, func(t *testing.T, config nacostest.Config) {
		server := nacostest.Start(t, config)
		kvtest.OpensDump(t, open(t, server.URL, login), func(name, value string) {
			parts := strings.Split(name, "/")
			server.Put(nacostest.Key{Tenant: parts[0], Group: parts[1], DataID: parts[2]}, value)
		})
	})
}

func TestCallsReturnWhenTheNetworkStalls(t *testing.T) {
	t.Parallel()
	relay := testdb.NewRelay(t, nacostest.Start(t, nacostest.Config{}).Addr)
	kvtest.ReturnsWhenStalled(t, open(t, relay.Addr), relay)
}

func TestOnlyAServerThatComparesIsAccepted(t *testing.T) {
	for version, fault := range map[nacostest.Version]string{
		nacostest.V223: "did not refuse a write with a wrong MD5",
		nacostest.V231: "did not accept a write with the right MD5",
		nacostest.V232: "",
		nacostest.V3:   "",
	} {
		server := nacostest.Start(t, nacostest.Config{Version: version})
		if _, err := nacosstore.New(t.Context(), server.URL); fault != "" {
			kvtest.WantError(t, err, fault, "2.3.2 or later")
		} else if err != nil {
			t.Error(err)
		}
		if left := server.Configs(); len(left) > 0 {
			t.Errorf("the proof left %v behind", left)
		}
	}
}

func TestLosingTheRaceToCreateChangesNothing(t *testing.T) {
	each(t, func(t *testing.T, config nacostest.Config) {
		const rival = `{"worker":7,"owner":"RIVAL","until":100}`
		server := nacostest.Start(t, config)
		store := open(t, server.URL, login)
		config.BeforeInsert = func(k nacostest.Key) { server.Put(k, rival) }
		server.Set(config)

		if err := errors.Join(store.Pin(t.Context(), "a", "ours"), store.Create(t.Context(), "a", assigner.Record{Worker: 7})); err != nil {
			t.Fatal(err)
		}
		if got := server.Configs(); got[key("workers.a.layout")] != rival || got[key("workers.a.7")] != rival {
			t.Errorf("the configs are %v; want the rival's", got)
		}
	})
}

func TestASwapThatBecomesALostInsertIsNotReported(t *testing.T) {
	each(t, func(t *testing.T, config nacostest.Config) {
		server := nacostest.Start(t, config)
		store := open(t, server.URL, login)
		server.Put(key("workers.a.7"), `{"worker":7,"owner":"","until":0}`)
		config.BeforeWrite = func(k nacostest.Key) { server.Put(k, "") }
		config.BeforeInsert = func(k nacostest.Key) { server.Put(k, `{"worker":7,"owner":"RIVAL","until":100}`) }
		server.Set(config)

		if swapped, _ := store.Swap(t.Context(), "a", assigner.Record{Worker: 7}, assigner.Record{Worker: 7, Owner: "US", Until: 100}); swapped {
			t.Error("the swap was reported, but the record is the rival's")
		}
	})
}

func TestListTurnsPagesAndOutwaitsABusyServer(t *testing.T) {
	t.Parallel()
	const workers = 501
	for _, config := range []nacostest.Config{{Version: nacostest.V232}, {Version: nacostest.V3, Busy: 3}} {
		server := nacostest.Start(t, config)
		for worker := range workers {
			server.Put(key(fmt.Sprint("workers.a.", worker)), fmt.Sprintf(`{"worker":%d,"owner":"","until":0}`, worker))
		}
		if records, err := open(t, server.URL).List(t.Context(), "a"); len(records) != workers || err != nil {
			t.Errorf("List returned %d records and %v; want %d", len(records), err, workers)
		}
	}
}

func TestARunningGeneratorFollowsAnUpgrade(t *testing.T) {
	server := nacostest.Start(t, nacostest.Config{Version: nacostest.V232, User: user, Password: password})
	store := open(t, server.URL, login)
	g, err := assigner.OpenStore(t.Context(), store)
	if err != nil {
		t.Fatal(err)
	}
	server.Set(nacostest.Config{Version: nacostest.V3, User: user, Password: password})
	server.ExpireTokens()
	if err := g.Close(); err != nil {
		t.Fatal(err)
	}
	roster, err := assigner.StoreWorkers(t.Context(), store)
	if err != nil || len(roster.Workers) != 1 || roster.Workers[0].State != assigner.Released {
		t.Errorf("the workers are %+v, with the error %v; want one, released", roster.Workers, err)
	}
}

func TestTheClockIsTheHostsWithinTheServersDate(t *testing.T) {
	for _, shift := range []time.Duration{0, time.Minute, -time.Minute, time.Hour, -time.Hour} {
		store := open(t, nacostest.Start(t, nacostest.Config{ClockShift: shift}).URL)
		slack := 2 * time.Second
		if shift == 0 {
			slack = 0
		}
		before := time.Now()
		now, err := store.Now(t.Context())
		if after := time.Now(); err != nil || now.Before(before.Add(shift-slack)) || now.After(after.Add(shift+slack+after.Sub(before))) {
			t.Errorf("at %v, with the server %v ahead, Now returned %v, %v", before, shift, now, err)
		}

		g, err := assigner.OpenStore(t.Context(), store)
		if err == nil {
			err = g.Close()
		}
		if far := shift.Abs() == time.Hour; far && !errors.Is(err, assigner.ErrClockSkew) || !far && err != nil {
			t.Errorf("with the server %v ahead, OpenStore returned %v", shift, err)
		}
	}
}

func TestTheLeaseIsFiveMinutesUnlessOneIsGiven(t *testing.T) {
	store := open(t, nacostest.Start(t, nacostest.Config{Version: nacostest.V3}).URL)
	for want, opts := range map[time.Duration][]assigner.Option{5 * time.Minute: nil, time.Hour: {assigner.WithLease(time.Hour)}} {
		in := assigner.WithNamespace(want.String())
		g, err := assigner.OpenStore(t.Context(), store, append(opts, in)...)
		if err != nil {
			t.Fatal(err)
		}
		roster, err := assigner.StoreWorkers(t.Context(), store, in)
		if err = errors.Join(err, g.Close()); err != nil {
			t.Fatal(err)
		}
		if w := roster.Workers[0]; w.Until.Sub(w.Claimed).Round(time.Minute) != want {
			t.Errorf("the lease is %v; want %v", w.Until.Sub(w.Claimed), want)
		}
	}
}
