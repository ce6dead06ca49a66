package storetest

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/firnid/firn/assigner"
)

// failoverChecks are for an [assigner.FailoverStore].
var failoverChecks = []check{
	{"SwapAndIdentifySwaps", swapAndIdentifySwaps},
	{"ServerIsDescribed", serverIsDescribed},
	{"FenceComesBackWhole", fenceComesBackWhole},
}

// identifying swaps as a generator does.
type identifying struct{ assigner.Store }

func (s identifying) Swap(ctx context.Context, namespace string, old, next assigner.Record) (bool, error) {
	swapped, _, err := s.Store.(assigner.FailoverStore).SwapAndIdentify(ctx, namespace, old, next)
	return swapped, err
}

func swapAndIdentifySwaps(s subject) {
	for i, test := range []func(subject){swapComparesOwnerAndUntil, swapIsReported, swapCreatesNothing, racingClaimsHaveOneWinner} {
		test(subject{s.TB, s.ctx, identifying{s.a}, identifying{s.b}, fmt.Sprint(s.namespace, "-", i)})
	}
}

// Every process must see the same server, or each claim would raise the fence.
func serverIsDescribed(s subject) {
	s.create(held(7, "A", 0))
	ids := map[string]bool{}
	for i := range int64(6) {
		time.Sleep(3 * time.Millisecond)
		store := s.client(int(i)).(assigner.FailoverStore)
		before, beforeErr := store.Now(s.ctx)
		swapped, server, err := store.SwapAndIdentify(s.ctx, s.namespace, held(7, "A", i), held(7, "A", i+1))
		after, afterErr := store.Now(s.ctx)
		switch s.must("Now or SwapAndIdentify", errors.Join(beforeErr, err, afterErr)); {
		case !swapped:
			continue
		case server.Now.UnixMilli() < before.UnixMilli() || server.Now.UnixMilli() > after.UnixMilli():
			s.Fatalf("the Server's Now is %v, for a swap between %v and %v by the store's clock", server.Now, before, after)
		case server.Started.After(after.Add(5 * time.Second)):
			s.Fatalf("the Server's Started is %v, long after the store's clock at %v", server.Started, after)
		}
		if ids[server.ID] = true; len(ids) > 1 {
			s.Fatalf("with no failover, swaps gave different Server IDs: %v", ids)
		}
	}
}

// The fence's namespace starts with a space, and its Owner is not a token.
func fenceComesBackWhole(s subject) {
	fence := subject{s.TB, s.ctx, identifying{s.a}, s.b, " " + s.namespace}
	first := assigner.Record{Owner: strings.Repeat(`a="b" 1 `, 8)}
	fence.create(assigner.Record{})
	fence.swap(assigner.Record{}, first)
	fence.swap(first, assigner.Record{Owner: first.Owner[:63] + "2"})
	newNamespaceIsEmpty(s)
}
