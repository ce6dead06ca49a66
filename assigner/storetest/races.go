package storetest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/sqltype"
)

const racers = 8

// race starts every racer at once, and returns their errors.
func race(run func(racer int) error) error {
	var (
		running sync.WaitGroup
		errs    [racers]error
		start   = make(chan struct{})
	)
	for racer := range racers {
		running.Add(1)
		go func() {
			defer running.Done()
			<-start
			errs[racer] = run(racer)
		}()
	}
	close(start)
	running.Wait()
	return errors.Join(errs[:]...)
}

// Every process must read back the same layout, however soon after its own Pin.
func racingPinsAgree(ctx context.Context, s subject) error {
	for round := range 10 {
		namespace := fmt.Sprint(s.namespace, "-", round)
		seen := make([]string, racers)
		err := race(func(racer int) (err error) {
			if err = s.client(racer).Pin(ctx, namespace, fmt.Sprintf(`{"n":%d}`, racer)); err == nil {
				seen[racer], err = s.client(racer).Layout(ctx, namespace)
			}
			return err
		})
		if err != nil {
			return err
		}
		if seen[0] == "" || slices.Min(seen) != slices.Max(seen) {
			return fmt.Errorf("after racing Pins, processes read the layouts %q", seen)
		}
	}
	return nil
}

// Each racer creates the record and claims it, so a slow Create meets a quick claim.
func racingClaimsHaveOneWinner(ctx context.Context, s subject) error {
	for worker := range 20 {
		free := assigner.Record{Worker: worker}
		claim := func(racer int) assigner.Record { return held(worker, fmt.Sprint("RACER", racer), int64(100+racer)) }
		var won [racers]bool
		err := race(func(racer int) (err error) {
			if err = s.client(racer).Create(ctx, s.namespace, free); err == nil {
				won[racer], err = s.client(racer).Swap(ctx, s.namespace, free, claim(racer))
			}
			return err
		})
		if err != nil {
			return err
		}
		stored, _, err := s.a.Get(ctx, s.namespace, worker)
		if err != nil {
			return err
		}
		if !same(stored, claim(int(stored.Until-100))) {
			return fmt.Errorf("racing claims left the record %+v, which is none of them", stored)
		}
		for racer := range racers {
			if won[racer] && !same(stored, claim(racer)) {
				return fmt.Errorf("the Swap to %+v was reported as made, but the record is %+v", claim(racer), stored)
			}
		}
	}
	return nil
}

// Twice as many generators as workers, so that workers change owners.
func generatorsNeverCollide(ctx context.Context, s subject) error {
	const each = 10_000
	ids := make([]sqltype.ID, racers*each)
	err := race(func(racer int) error {
		g, err := assigner.OpenStore(ctx, s.client(racer),
			assigner.WithNamespace(s.namespace), assigner.WithWorkers(0, racers/2-1), assigner.WithLease(time.Minute))
		if err != nil {
			return err
		}
		return errors.Join(g.Fill(ctx, ids[racer*each:][:each]), g.Close())
	})
	if err != nil {
		return err
	}
	slices.Sort(ids)
	if distinct := len(slices.Compact(ids)); distinct != racers*each {
		return fmt.Errorf("only %d of %d IDs are distinct", distinct, racers*each)
	}
	roster, err := assigner.StoreWorkers(ctx, s.a, assigner.WithNamespace(s.namespace))
	if err != nil {
		return err
	}
	if slices.ContainsFunc(roster.Workers, func(w assigner.Worker) bool { return w.State != assigner.Released }) {
		return fmt.Errorf("every generator is closed, but the workers are %+v", roster.Workers)
	}
	return nil
}

func importsNeverCollide(ctx context.Context, s subject) error {
	at := time.Now().Add(-time.Hour)
	var ids [racers]sqltype.ID
	err := race(func(racer int) error {
		past, err := assigner.StoreReservePast(ctx, s.client(racer), at, at, assigner.WithNamespace(s.namespace))
		if err == nil {
			ids[racer], err = past.At(at)
		}
		return err
	})
	if slices.Sort(ids[:]); err == nil && len(slices.Compact(ids[:])) != racers {
		return fmt.Errorf("imports of one period got the IDs %d", ids)
	}
	return err
}
