package storetest

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/internal/await"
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

func clockIsTheTimeAndMoves(s subject) {
	// A clock in whole seconds would have every reading on the same millisecond.
	for millis, tries := map[int64]bool{}, 0; len(millis) < 3; tries++ {
		now, err := s.a.Now(s.ctx)
		if s.must("Now", err); time.Since(now).Abs() > 5*time.Minute {
			s.Fatalf("Now() = %v, but the host's clock says %v", now, time.Now())
		} else if tries == 100 {
			s.Fatalf("Now() = %v does not count milliseconds", now)
		}
		millis[now.UnixMilli()%1000] = true
		time.Sleep(3 * time.Millisecond)
	}
}

func newNamespaceIsEmpty(s subject) {
	if r, found, err := s.b.Get(s.ctx, s.namespace, 0); err != nil || found {
		s.Fatalf("Get(%q, 0) = %+v, %t, %v; want no record and no error", s.namespace, r, found, err)
	}
	s.wantLayout("")
	s.wantList()
}

func firstPinStays(s subject) {
	const first = `{"format":1,"epoch":"2010-11-04T01:42:54.657Z","note":"a+b & 'c' 100%"}`
	s.wantLayout("") // A cache would remember this.
	for i, layout := range []string{first, `{"format":2}`, first} {
		s.must("Pin", s.client(i).Pin(s.ctx, s.namespace, layout))
		s.wantLayout(first)
	}
	s.wantList()
}

func firstCreateStays(s subject) {
	free, claimed := assigner.Record{Worker: 7}, held(7, "A", 100)
	newNamespaceIsEmpty(s)
	s.create(free)
	s.swap(free, claimed)
	s.must("a second Create, which must do nothing", s.b.Create(s.ctx, s.namespace, free))
	s.wantRecord("a second Create", claimed)
}

func recordsComeBackWhole(s subject) {
	odd := held(1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ", 1<<53-1)
	odd.Host = `höst "雪" 'a' \ <&> 100%`
	for _, r := range []assigner.Record{{}, odd, held(lastWorker, "", 1<<53)} {
		next := held(r.Worker, "B", 1<<32+1)
		next.Host, next.PID, next.Claimed, next.Renewed = "web-2", 1<<22, next.Renewed, next.Renewed.Add(time.Hour)
		s.create(r)
		s.swap(r, next)
		s.swap(next, r)
	}
}

func listHasEveryRecord(s subject) {
	s.wantList()
	s.must("Pin", s.a.Pin(s.ctx, s.namespace, "{}"))
	// More than the usual page, and too far apart to be found by counting up.
	records := make([]assigner.Record, 130)
	for i := range records {
		records[i] = held(lastWorker*i/(len(records)-1), "A", int64(i))
		s.must("Create", s.a.Create(s.ctx, s.namespace, records[i]))
	}
	s.swap(records[0], held(0, "B", 1000))
	s.wantList(append(records[1:], held(0, "B", 1000))...)
}

func swapComparesOwnerAndUntil(s subject) {
	const until = 1<<53 - 2 // where a float that is printed loses digits
	stored, neighbour, next, released := held(7, "A", until), held(8, "A", until), held(7, "C", until+1), held(7, "", 5)
	s.create(stored)
	s.create(neighbour)
	for _, old := range []assigner.Record{held(7, "B", until), held(7, "", until), held(7, "A", until-1), held(7, "A", until+1), held(7, "A", 0)} {
		if swapped, err := s.a.Swap(s.ctx, s.namespace, old, next); swapped || err != nil {
			s.Fatalf("on the record %+v, Swap from %+v = %t, %v; want false and no error", stored, old, swapped, err)
		}
		s.wantRecord("a Swap that does not match", stored)
	}
	s.swap(assigner.Record{Worker: 7, Owner: "A", Until: until}, next) // No other field is compared.
	s.swap(next, released)                                             // A release lowers Until.
	s.wantList(released, neighbour)
}

// A store may deny a swap now and then, but no lease can be renewed on one that always does.
func swapIsReported(s subject) {
	s.create(held(7, "A", 0))
	for until := int64(0); !s.swap(held(7, "A", until), held(7, "A", until+1)); until++ {
		if until == 2 {
			s.Fatalf("three Swaps in a row matched, and none was reported as made")
		}
	}
}

func swapCreatesNothing(s subject) {
	if swapped, err := s.a.Swap(s.ctx, s.namespace, assigner.Record{}, held(0, "A", 100)); swapped || err != nil {
		s.Fatalf("with no record, Swap = %t, %v; want false and no error", swapped, err)
	}
	newNamespaceIsEmpty(s)
}

func namespacesAreDistinct(s subject) {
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
	for i, name := range names {
		s.namespace = name
		s.must("Pin", s.a.Pin(s.ctx, name, fmt.Sprintf(`{"n":%d}`, i)))
		s.create(assigner.Record{})
		s.swap(assigner.Record{}, held(0, "A", int64(100+i)))
	}
	for i, name := range names {
		s.namespace = name
		s.wantLayout(fmt.Sprintf(`{"n":%d}`, i))
		s.wantList(held(0, "A", int64(100+i)))
	}
}

// A store that cannot block may ignore its context, so an answer is as good as an
// error. What it must not do is pass the interruption off as "there is none".
func endedContextMisleadsNoCall(s subject) {
	r, created, swapped := held(7, "A", 100), held(8, "A", 100), held(7, "A", 200)
	s.must("Pin", s.a.Pin(s.ctx, s.namespace, "{}"))
	s.create(r)
	ended, cancel := context.WithCancel(s.ctx)
	cancel()
	has := func(want assigner.Record) bool {
		got, found, err := s.b.Get(s.ctx, s.namespace, want.Worker)
		return found && err == nil && same(got, want)
	}
	wrong, err := await.Call(s.ctx, func() (wrong []string, _ error) {
		judge := func(call string, right bool, err error) {
			if !right && err == nil {
				wrong = append(wrong, call)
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
		err = s.a.Create(ended, s.namespace, created)
		judge("Create", has(created), err)
		_, err = s.a.Swap(ended, s.namespace, r, swapped)
		judge("Swap", has(swapped), err)
		return wrong, nil
	})
	if s.must("a call with an ended context", err); wrong != nil {
		s.Fatalf("with an ended context, these gave neither the right answer nor an error: %v", wrong)
	}
}
