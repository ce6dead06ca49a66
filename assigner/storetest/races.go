package storetest

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/internal/await"
	"github.com/firnid/firn/sqltype"
)

const racers = 8

// race runs f for each racer at once, half of them on each store.
func (s subject) race(f func(racer int, store assigner.Store) error) {
	s.must("racing calls", await.Each(racers, func(racer int) error { return f(racer, s.client(racer)) }))
}

// Every process must read back the same layout, however soon after its own Pin.
func racingPinsAgree(s subject) {
	for round := range 10 {
		namespace := fmt.Sprint(s.namespace, "-", round)
		seen := make([]string, racers)
		s.race(func(racer int, store assigner.Store) (err error) {
			if err = store.Pin(s.ctx, namespace, fmt.Sprintf(`{"n":%d}`, racer)); err == nil {
				seen[racer], err = store.Layout(s.ctx, namespace)
			}
			return err
		})
		if seen[0] == "" || slices.Min(seen) != slices.Max(seen) {
			s.Fatalf("after racing Pins, processes read the layouts %q", seen)
		}
	}
}

// Each racer creates the record and claims it, so a slow Create meets a quick claim.
func racingClaimsHaveOneWinner(s subject) {
	for worker := range 20 {
		free := assigner.Record{Worker: worker}
		claim := func(racer int) assigner.Record { return held(worker, fmt.Sprint("RACER", racer), int64(100+racer)) }
		var won [racers]bool
		s.race(func(racer int, store assigner.Store) (err error) {
			if err = store.Create(s.ctx, s.namespace, free); err == nil {
				won[racer], err = store.Swap(s.ctx, s.namespace, free, claim(racer))
			}
			return err
		})
		stored, _, err := s.a.Get(s.ctx, s.namespace, worker)
		if s.must("Get", err); !same(stored, claim(int(stored.Until-100))) {
			s.Fatalf("racing claims left the record %+v, which is none of them", stored)
		}
		for racer := range racers {
			if won[racer] && !same(stored, claim(racer)) {
				s.Fatalf("the Swap to %+v was reported as made, but the record is %+v", claim(racer), stored)
			}
		}
	}
}

// Twice as many generators as workers, so that workers change owners.
func generatorsNeverCollide(s subject) {
	const each = 10_000
	ids := make([]sqltype.ID, racers*each)
	s.race(func(racer int, store assigner.Store) error {
		g, err := assigner.OpenStore(s.ctx, store, assigner.WithNamespace(s.namespace), assigner.WithWorkers(0, racers/2-1), assigner.WithLease(time.Minute))
		if err != nil {
			return err
		}
		return errors.Join(g.Fill(s.ctx, ids[racer*each:][:each]), g.Close())
	})
	s.wantDistinct(ids)
	roster, err := assigner.StoreWorkers(s.ctx, s.a, assigner.WithNamespace(s.namespace))
	if s.must("StoreWorkers", err); slices.ContainsFunc(roster.Workers, func(w assigner.Worker) bool { return w.State != assigner.Released }) {
		s.Fatalf("every generator is closed, but the workers are %+v", roster.Workers)
	}
}

func importsNeverCollide(s subject) {
	at, ids := time.Now().Add(-time.Hour), make([]sqltype.ID, racers)
	s.race(func(racer int, store assigner.Store) error {
		past, err := assigner.StoreReservePast(s.ctx, store, at, at, assigner.WithNamespace(s.namespace))
		if err == nil {
			ids[racer], err = past.At(at)
		}
		return err
	})
	s.wantDistinct(ids)
}

func (s subject) wantDistinct(ids []sqltype.ID) {
	if distinct := len(slices.Compact(slices.Sorted(slices.Values(ids)))); distinct != len(ids) {
		s.Fatalf("only %d of %d IDs are distinct", distinct, len(ids))
	}
}
