package vitess

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/sqltype"
)

// Sequenced takes its keys from a Vitess sequence that caches 1,000.
type Sequenced struct {
	ID   int64
	Name string
	Age  int
}

func (Sequenced) TableName() string { return "sequenced" }

// inserters returns two ways to insert n rows in one statement, into tables of one shape.
func (c cluster) inserters(tb testing.TB, ids sqltype.Source) (sequence, firn func(ctx context.Context, n int) error) {
	c.shard(tb, byKey)
	session := &gorm.Session{SkipDefaultTransaction: true}
	plain, filled := plainGORM(tb, c.shop).Session(session), withFirn(tb, c.shop, ids).Session(session)
	sequence = func(ctx context.Context, n int) error {
		rows := make([]Sequenced, n)
		for i, p := range newParents(n) {
			rows[i].Name = p.Name
		}
		return plain.WithContext(ctx).Create(rows).Error
	}
	return sequence, func(ctx context.Context, n int) error { return filled.WithContext(ctx).Create(newParents(n)).Error }
}

func testOutage(t *testing.T, c cluster) {
	const lease = 6 * time.Second
	ids := c.lease(t, assigner.WithNamespace("outage"), assigner.WithLease(lease))
	sequence, firn := c.inserters(t, ids)
	must(t, sequence(t.Context(), 1))

	c.KillMain()
	down, inserted := time.Now(), 0
	var err error
	for ; err == nil && inserted <= 1000; inserted++ {
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		err = sequence(ctx, 1)
		cancel()
	}
	if t.Logf("the sequence failed after %d inserts and %v: %v", inserted-1, time.Since(down), err); err == nil {
		t.Error("the sequence outlasted its cache")
	}
	for inserted = 0; time.Since(down) < 3*lease || inserted < 5000; inserted += 100 {
		must(t, firn(t.Context(), 100))
	}
	t.Logf("Firn inserted %d rows in %v", inserted, time.Since(down))
	if ids.Status().Healthy {
		t.Error("the lease was renewed, so the keyspace was not down")
	}
	if stored := column[int](t, c.shop, "SELECT COUNT(*) FROM parents")[0]; stored != inserted {
		t.Errorf("%d of %d rows are stored", stored, inserted)
	}
	c.ReplaceMain(t)
	testdb.Await(t, "a renewal", func() bool { return ids.Status().Healthy })
}

// BenchmarkInsert has the two take turns in a random order, and reports the median of each.
func BenchmarkInsert(b *testing.B) {
	c := start(b)
	sequence, firn := c.inserters(b, c.lease(b))
	for _, rows := range []int{1, 100, 1000} {
		b.Run(fmt.Sprint("rows=", rows), func(b *testing.B) {
			var took [2][]time.Duration
			for b.Loop() {
				for _, who := range rand.Perm(2) {
					began := time.Now()
					must(b, []func(context.Context, int) error{sequence, firn}[who](b.Context(), rows))
					took[who] = append(took[who], time.Since(began))
				}
			}
			for who, unit := range []string{"sequence-ms", "firn-ms"} {
				slices.Sort(took[who])
				b.ReportMetric(took[who][len(took[who])/2].Seconds()*1000, unit)
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}
