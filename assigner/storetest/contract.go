package storetest

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/firnid/firn/assigner"
)

// The checks in this file make one call at a time.

const lastWorker = 1<<22 - 1 // of the widest layout

// held returns a record with every field set.
func held(worker int, owner string, until int64) assigner.Record {
	claimed := time.Date(2026, time.March, 1, 12, 0, 0, 123e6, time.FixedZone("", 5*3600+1800))
	return assigner.Record{
		Worker: worker, Owner: owner, Until: until,
		Host: "web-1", PID: 4242, Claimed: claimed, Renewed: claimed.Add(10001 * time.Millisecond),
	}
}

func clockIsTheTimeAndMoves(ctx context.Context, s subject) error {
	// A clock in whole seconds would have every reading on the same millisecond.
	for millis, tries := map[int64]bool{}, 0; len(millis) < 3; tries++ {
		now, err := s.a.Now(ctx)
		switch {
		case err != nil:
			return fmt.Errorf("Now(): %w", err)
		case time.Since(now).Abs() > 5*time.Minute:
			return fmt.Errorf("Now() = %v, but the host's clock says %v", now, time.Now())
		case tries == 100:
			return fmt.Errorf("Now() = %v does not count milliseconds", now)
		}
		millis[now.UnixMilli()%1000] = true
		time.Sleep(3 * time.Millisecond)
	}
	return nil
}

func newNamespaceIsEmpty(ctx context.Context, s subject) error {
	if r, found, err := s.b.Get(ctx, s.namespace, 0); err != nil || found {
		return fmt.Errorf("Get(%q, 0) = %+v, %t, %v; want no record and no error", s.namespace, r, found, describe(err))
	}
	return errors.Join(s.wantLayout(ctx, ""), s.wantList(ctx))
}

func firstPinStays(ctx context.Context, s subject) error {
	const first = `{"format":1,"epoch":"2010-11-04T01:42:54.657Z","note":"a+b & 'c' 100%"}`
	if err := s.wantLayout(ctx, ""); err != nil { // A cache would remember this.
		return err
	}
	for i, layout := range []string{first, `{"format":2}`, first} {
		if err := s.client(i).Pin(ctx, s.namespace, layout); err != nil {
			return fmt.Errorf("Pin(%q): %w", layout, err)
		}
		if err := s.wantLayout(ctx, first); err != nil {
			return err
		}
	}
	return s.wantList(ctx)
}

func firstCreateStays(ctx context.Context, s subject) error {
	free, claimed := assigner.Record{Worker: 7}, held(7, "A", 100)
	if err := errors.Join(newNamespaceIsEmpty(ctx, s), s.create(ctx, free), s.swap(ctx, free, claimed)); err != nil {
		return err
	}
	if err := s.b.Create(ctx, s.namespace, free); err != nil {
		return fmt.Errorf("a second Create must do nothing, but failed: %w", err)
	}
	return s.wantRecord(ctx, "a second Create", claimed)
}

func recordsComeBackWhole(ctx context.Context, s subject) error {
	odd := held(1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ", 1<<53-1)
	odd.Host = `höst "雪" 'a' \ <&> 100%`
	for _, r := range []assigner.Record{{}, odd, held(lastWorker, "", 1<<53)} {
		next := held(r.Worker, "B", 1<<32+1)
		next.Host, next.PID, next.Claimed, next.Renewed = "web-2", 1<<22, next.Renewed, next.Renewed.Add(time.Hour)
		if err := errors.Join(s.create(ctx, r), s.swap(ctx, r, next), s.swap(ctx, next, r)); err != nil {
			return err
		}
	}
	return nil
}

func listHasEveryRecord(ctx context.Context, s subject) error {
	if err := errors.Join(s.wantList(ctx), s.a.Pin(ctx, s.namespace, "{}")); err != nil {
		return err
	}
	// More than the usual page, and too far apart to be found by counting up.
	records := make([]assigner.Record, 130)
	for i := range records {
		records[i] = held(lastWorker*i/(len(records)-1), "A", int64(i))
		if err := s.a.Create(ctx, s.namespace, records[i]); err != nil {
			return fmt.Errorf("Create(%+v): %w", records[i], err)
		}
	}
	old := records[0]
	records[0] = held(0, "B", 1000)
	return errors.Join(s.swap(ctx, old, records[0]), s.wantList(ctx, records...))
}

func swapComparesOwnerAndUntil(ctx context.Context, s subject) error {
	const until = 1<<53 - 2 // where a float that is printed loses digits
	stored, neighbour, next := held(7, "A", until), held(8, "A", until), held(7, "C", until+1)
	if err := errors.Join(s.create(ctx, stored), s.create(ctx, neighbour)); err != nil {
		return err
	}
	for _, old := range []assigner.Record{held(7, "B", until), held(7, "", until), held(7, "A", until-1), held(7, "A", until+1), held(7, "A", 0)} {
		if swapped, err := s.a.Swap(ctx, s.namespace, old, next); swapped || err != nil {
			return fmt.Errorf("on the record %+v, Swap from %+v = %t, %v; want false and no error", stored, old, swapped, describe(err))
		}
		if err := s.wantRecord(ctx, "a Swap that does not match", stored); err != nil {
			return err
		}
	}
	// No other field is compared, and a release lowers Until.
	released := held(7, "", 5)
	return errors.Join(
		s.swap(ctx, assigner.Record{Worker: 7, Owner: "A", Until: until}, next),
		s.swap(ctx, next, released),
		s.wantList(ctx, released, neighbour))
}

// A store may deny a swap now and then, but no lease can be renewed on one that always does.
func swapIsReported(ctx context.Context, s subject) error {
	if err := s.create(ctx, held(7, "A", 0)); err != nil {
		return err
	}
	for until := range int64(3) {
		if swapped, err := s.a.Swap(ctx, s.namespace, held(7, "A", until), held(7, "A", until+1)); swapped || err != nil {
			return err
		}
	}
	return errors.New("three Swaps in a row matched, and none was reported as made")
}

func swapCreatesNothing(ctx context.Context, s subject) error {
	if swapped, err := s.a.Swap(ctx, s.namespace, assigner.Record{}, held(0, "A", 100)); swapped || err != nil {
		return fmt.Errorf("with no record, Swap = %t, %v; want false and no error", swapped, describe(err))
	}
	return newNamespaceIsEmpty(ctx, s)
}

func namespacesAreDistinct(ctx context.Context, s subject) error {
	// Each is merged with another by some collation, pattern, path syntax, escape or limit.
	room := 128 - len(s.namespace)
	names := []string{"_" + s.namespace, "{}" + s.namespace, "../" + s.namespace}
	for _, suffix := range []string{
		"", "a", "A", "á", "a\u0301", "a b", "a+b", "a%20b", "a_b", "a-b", "a.b", "a/b", "a:b", "a/", "a/.", "a/0", "a.0", "a:0",
		"*", "%", "?", "{a}", `'"\`, "雪", "🧊", "🌊",
		strings.Repeat("x", room), strings.Repeat("x", room-1) + "y", strings.Repeat("é", room/2),
	} {
		names = append(names, s.namespace+suffix)
	}
	record := func(i int) assigner.Record { return held(0, "A", int64(100+i)) }
	layout := func(i int) string { return fmt.Sprintf(`{"n":%d}`, i) }
	for i, name := range names {
		s := subject{s.a, s.b, name}
		if err := errors.Join(s.a.Pin(ctx, name, layout(i)), s.create(ctx, assigner.Record{}), s.swap(ctx, assigner.Record{}, record(i))); err != nil {
			return fmt.Errorf("namespace %q: %w", name, err)
		}
	}
	for i, name := range names {
		s := subject{s.a, s.b, name}
		if err := errors.Join(s.wantLayout(ctx, layout(i)), s.wantList(ctx, record(i))); err != nil {
			return err
		}
	}
	return nil
}

// A store that cannot block may ignore its context, so an answer is as good as an
// error. What it must not do is pass the interruption off as "there is none".
func endedContextMisleadsNoCall(ctx context.Context, s subject) error {
	r := held(7, "A", 100)
	if err := errors.Join(s.a.Pin(ctx, s.namespace, "{}"), s.create(ctx, r)); err != nil {
		return err
	}
	ended, cancel := context.WithCancel(ctx)
	cancel()
	verdict := make(chan error, 1)
	go func() {
		var wrong []error
		judge := func(call string, right bool, err error) {
			if !right && err == nil {
				wrong = append(wrong, fmt.Errorf("with an ended context, %s gave neither the right answer nor an error", call))
			}
		}
		now, err := s.a.Now(ended)
		judge("Now", !now.IsZero(), err)
		layout, err := s.a.Layout(ended, s.namespace)
		judge("Layout", layout == "{}", err)
		records, err := s.a.List(ended, s.namespace)
		judge("List", len(records) == 1, err)
		_, found, err := s.a.Get(ended, s.namespace, r.Worker)
		judge("Get", found, err)
		err = s.a.Create(ended, s.namespace, held(8, "A", 100))
		judge("Create", s.wantRecord(ctx, "Create", held(8, "A", 100)) == nil, err)
		_, err = s.a.Swap(ended, s.namespace, r, held(7, "A", 200))
		judge("Swap", s.wantRecord(ctx, "Swap", held(7, "A", 200)) == nil, err)
		verdict <- errors.Join(wrong...)
	}()
	select {
	case err := <-verdict:
		return err
	case <-ctx.Done():
		return errors.New("a call with an ended context did not return")
	}
}
