package migrations

import (
	"fmt"
	"hash/crc32"
	"sync"
	"testing"
	"time"

	bwmarrin "github.com/bwmarrin/snowflake"
	"github.com/sony/sonyflake"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/snowflake"
	"github.com/firnid/firn/sqltype"
)

// keyedBy starts a release that sets every key itself.
func (s *shop) keyedBy(next func() int64) writer {
	db := s.gorm()
	must(s.T, db.AutoMigrate(&User{}, &Order{}))
	id := func() sqltype.ID { return sqltype.ID(next()) }
	return func(name string) error {
		return db.Create(&User{ID: id(), Name: name, Orders: []Order{{ID: id(), Item: name}, {ID: id(), Item: name}}}).Error
	}
}

// joinOnUpperWorkers deploys Firn beside generators that keep to the lower workers.
func (s *shop) joinOnUpperWorkers() (stop func()) {
	ctx, sqlDB := s.Context(), s.db
	ids, err := assigner.Open(ctx, sqlDB, assigner.WithWorkers(512, 1023))
	must(s.T, err)
	s.Cleanup(func() { ids.Close() })
	write := s.typedGORM(ids)
	return s.deploy(func(name string) error { return write("firn " + name) })
}

// keptApart checks that from the given key on, each side has kept to its own workers.
func (s *shop) keptApart(from int64) {
	s.Helper()
	s.isWhole()
	const strays = "SELECT count(*) FROM users WHERE id > %d AND ((id >> 12) & 1023 >= 512) <> (name LIKE 'firn %%')"
	if n := s.number(fmt.Sprintf(strays, from)); n > 0 {
		s.Errorf("%d keys have a worker of the other side", n)
	}
}

func TestFirnReplacesBwmarrinUnderLoad(t *testing.T) {
	each(t, both, func(s *shop) {
		var stops []func()
		for _, number := range []int64{1, 511} {
			node, err := bwmarrin.NewNode(number)
			must(s.T, err)
			stops = append(stops, s.deploy(s.keyedBy(func() int64 { return node.Generate().Int64() })))
		}
		if !s.finds("other-generator") || s.finds("other-generator", "--workers", "512-1023") || s.finds("ids-ahead") {
			s.Fatal("the check must object to all workers, and accept the upper half")
		}
		for _, stop := range append(stops, s.joinOnUpperWorkers()) {
			stop()
		}
		s.keptApart(0)
	})
}

func TestFirnJoinsSonyflakeOnItsLayout(t *testing.T) {
	each(t, both, func(s *shop) {
		machine, err := sonyflake.New(sonyflake.Settings{MachineID: func() (uint16, error) { return 511, nil }})
		must(s.T, err)
		stopOld := s.deploy(s.keyedBy(func() int64 {
			id, err := machine.NextID()
			if err != nil {
				s.Error(err)
			}
			return int64(id)
		}))
		ids, err := assigner.Open(s.Context(), s.db, assigner.WithLayout(snowflake.Sonyflake()), assigner.WithWorkers(512, 1023))
		must(s.T, err)
		defer ids.Close()
		s.deploy(s.typedGORM(ids))()
		stopOld()
		s.isWhole()
		s.isReady()
		if !s.finds("other-generator", "--workers", "0-1023") {
			s.Error("the check accepts a range with sonyflake's machine in it")
		}
	})
}

// myBatis imitates MyBatis-Plus's generator: 41 bits of milliseconds, 5 of datacenter,
// 5 of worker and 12 of sequence.
func myBatis(datacenter, worker int64) func() int64 {
	const epoch = 1288834974657
	var mu sync.Mutex
	var tick, sequence int64
	return func() int64 {
		mu.Lock()
		defer mu.Unlock()
		if now := time.Now().UnixMilli() - epoch; now > tick {
			tick, sequence = now, 0
		}
		sequence++ // These writers are far too slow to use up a tick.
		return tick<<22 | datacenter<<17 | worker<<12 | sequence
	}
}

// hashedMyBatis has no settings, so its host and process put it on any of the 1,024 workers.
func hashedMyBatis(process string) func() int64 {
	hash := int64(crc32.ChecksumIEEE([]byte(process)))
	return myBatis(hash>>5&31, hash&31)
}

func TestFirnJoinsMyBatisPlusOnceItsWorkersAreFixed(t *testing.T) {
	each(t, both, func(s *shop) {
		var hashed []func()
		for _, process := range []string{"7@pod-a", "100@pod-d"} { // one in each half
			hashed = append(hashed, s.deploy(s.keyedBy(hashedMyBatis(process))))
		}
		if !s.finds("other-generator", "--workers", "512-1023") {
			s.Fatal("the check accepts the upper half while a hashed worker is in it")
		}

		fixed := []func(){s.deploy(s.keyedBy(myBatis(0, 1))), s.deploy(s.keyedBy(myBatis(15, 31)))}
		for _, stop := range hashed {
			stop()
		}
		eventually(s.T, "the hashed workers' IDs are old", func() bool {
			return !s.finds("other-generator", "--workers", "512-1023", "--recent", "500ms")
		})
		from := s.number("SELECT max(id) FROM users")
		for _, stop := range append(fixed, s.joinOnUpperWorkers()) {
			stop()
		}
		s.keptApart(from)
	})
}
