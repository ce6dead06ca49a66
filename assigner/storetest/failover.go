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

func swapAndIdentifySwaps(ctx context.Context, s subject) error {
	for i, test := range []func(context.Context, subject) error{swapComparesOwnerAndUntil, swapIsReported, swapCreatesNothing, racingClaimsHaveOneWinner} {
		if err := test(ctx, subject{identifying{s.a}, identifying{s.b}, fmt.Sprint(s.namespace, "-", i)}); err != nil {
			return fmt.Errorf("with SwapAndIdentify as Swap: %w", err)
		}
	}
	return nil
}

// Every process must see the same server, or each claim would raise the fence.
func serverIsDescribed(ctx context.Context, s subject) error {
	if err := s.create(ctx, held(7, "A", 0)); err != nil {
		return err
	}
	ids := map[string]bool{}
	for i := range int64(6) {
		time.Sleep(3 * time.Millisecond)
		store := s.client(int(i)).(assigner.FailoverStore)
		before, beforeErr := store.Now(ctx)
		swapped, server, err := store.SwapAndIdentify(ctx, s.namespace, held(7, "A", i), held(7, "A", i+1))
		after, afterErr := store.Now(ctx)
		switch err = errors.Join(beforeErr, err, afterErr); {
		case err != nil:
			return err
		case !swapped:
			continue
		case server.Now.UnixMilli() < before.UnixMilli() || server.Now.UnixMilli() > after.UnixMilli():
			return fmt.Errorf("the Server's Now is %v, for a swap between %v and %v by the store's clock", server.Now, before, after)
		case server.Started.After(after.Add(5 * time.Second)):
			return fmt.Errorf("the Server's Started is %v, long after the store's clock at %v", server.Started, after)
		}
		if ids[server.ID] = true; len(ids) > 1 {
			return fmt.Errorf("with no failover, swaps gave different Server IDs: %v", ids)
		}
	}
	return nil
}

// The fence's namespace starts with a space, and its Owner is not a token.
func fenceComesBackWhole(ctx context.Context, s subject) error {
	fence := subject{identifying{s.a}, s.b, " " + s.namespace}
	first := assigner.Record{Owner: strings.Repeat(`a="b" 1 `, 8)}
	second := assigner.Record{Owner: first.Owner[:63] + "2"}
	return errors.Join(fence.create(ctx, assigner.Record{}), fence.swap(ctx, assigner.Record{}, first),
		fence.swap(ctx, first, second), newNamespaceIsEmpty(ctx, s))
}
