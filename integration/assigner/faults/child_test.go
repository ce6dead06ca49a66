//go:build linux

package faults

import (
	"bufio"
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/snowflake"
	"github.com/firnid/firn/sqltype"
)

// A child is the test binary run again as a user's service. It inserts rows through
// an ORM, and beside that calls Next at a steady rate. It reads its spec from this
// variable, takes commands on stdin, and writes events to stdout.
const childVariable = "FIRN_FAULTS_CHILD"

type spec struct {
	Store   address // where the lease is
	Data    address // where the rows go; if it is the same, so is the pool
	ORM     string
	Layout  snowflake.Layout
	Lease   time.Duration
	Workers int // in the range; zero for all of the layout's
	Conns   int // in the pool of Data
	Batch   int // rows to an insert
}

type command string

const (
	begin  command = "begin"  // put the next inserts in one transaction
	drain  command = "drain"  // take all of the pool's connections but one
	commit command = "commit" // undo both
	freeze command = "freeze" // stop by SIGSTOP
)

// An event has one of its groups of fields.
type event struct {
	Opened   bool     `json:",omitzero"`
	Networks []string `json:",omitzero"` // the host's addresses, other than loopback

	Call *call `json:",omitzero"`

	Stored map[sqltype.ID]string `json:",omitzero"` // rows that the database has acknowledged

	InsertErr string `json:",omitzero"`

	Closed    bool          `json:",omitzero"`
	CloseTime time.Duration `json:",omitzero"`
	CloseErr  string        `json:",omitzero"`
	Leaked    string        `json:",omitzero"` // stacks
}

// A call is one call of Next or Fill.
type call struct {
	Start   time.Time
	Wait    time.Duration
	IDs     []sqltype.ID
	Err     string `json:",omitzero"`
	Healthy bool   // as Status said afterwards
	Warning string `json:",omitzero"`
}

type child struct {
	spec
	ids  *assigner.Generator
	pool *sql.DB

	mu  sync.Mutex
	out *json.Encoder
}

func runChild(text string) {
	c := &child{out: json.NewEncoder(os.Stdout)}
	must(json.Unmarshal([]byte(text), &c.spec))
	c.pool = c.Data.pool()
	c.pool.SetMaxOpenConns(c.Conns)
	opts := []assigner.Option{assigner.WithLease(c.Lease), assigner.WithLayout(c.Layout)}
	if c.Workers > 0 {
		opts = append(opts, assigner.WithWorkers(0, c.Workers-1))
	}
	var err error
	if c.Store == c.Data {
		c.ids, err = assigner.Open(context.Background(), c.pool, opts...)
	} else {
		c.ids, err = c.Store.open(opts)
	}
	must(err)
	c.emit(event{Opened: true, Networks: networks()})

	ctx, stop := context.WithCancel(context.Background())
	commands := make(chan command)
	var running sync.WaitGroup
	running.Go(func() { c.write(commands) })
	running.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(tick / 2) {
			_, _ = c.Next(context.Background()) // It reports the outcome.
		}
	})
	for in := bufio.NewScanner(os.Stdin); in.Scan(); {
		commands <- command(in.Text())
	}
	close(commands)
	stop()
	running.Wait()

	start := time.Now()
	err = c.ids.Close()
	c.emit(event{Closed: true, CloseTime: time.Since(start), CloseErr: message(err), Leaked: leaked()})
}

// write inserts batches and obeys commands, until there are no more of those.
func (c *child) write(commands <-chan command) {
	plain := newORM(c.ORM, c.Data.Kind, c.pool, c)
	var (
		current = plain
		end     func() error
		held    []*sql.Conn
		rows    = map[sqltype.ID]string{}
	)
	for {
		select {
		case <-time.After(2 * tick):
			names := make([]string, c.Batch)
			for i := range names {
				names[i] = rand.Text()
			}
			keys, err := current.insert(names)
			if err != nil {
				c.emit(event{InsertErr: err.Error()})
			}
			for i, key := range keys {
				rows[key] = names[i]
			}
		case cmd, more := <-commands:
			switch {
			case !more:
				return
			case cmd == begin:
				current, end = plain.begin()
			case cmd == drain:
				held = take(c.pool, c.Conns-1)
			case cmd == commit:
				must(end())
				giveBack(held)
				current, end, held = plain, nil, nil
			case cmd == freeze:
				c.freeze()
			}
		}
		if end == nil && len(rows) > 0 {
			c.emit(event{Stored: rows})
			clear(rows)
		}
	}
}

// freeze stops the process while it has no transaction open, because nobody can
// take over a worker whose row, or whose whole SQLite file, is locked.
func (c *child) freeze() {
	defer giveBack(take(c.pool, c.Conns))
	resumed := make(chan os.Signal, 1)
	signal.Notify(resumed, syscall.SIGCONT)
	must(syscall.Kill(os.Getpid(), syscall.SIGSTOP))
	<-resumed
}

func take(pool *sql.DB, n int) []*sql.Conn {
	conns := make([]*sql.Conn, n)
	for i := range conns {
		var err error
		conns[i], err = pool.Conn(context.Background())
		must(err)
	}
	return conns
}

func giveBack(conns []*sql.Conn) {
	for _, conn := range conns {
		must(conn.Close())
	}
}

// Next and Fill make the child a Source that reports every ID before it is used.

func (c *child) Next(ctx context.Context) (sqltype.ID, error) {
	start := time.Now()
	id, err := c.ids.Next(ctx)
	c.report(start, []sqltype.ID{id}, err)
	return id, err
}

func (c *child) Fill(ctx context.Context, dst []sqltype.ID) error {
	start := time.Now()
	err := c.ids.Fill(ctx, dst)
	c.report(start, dst, err)
	return err
}

func (c *child) report(start time.Time, ids []sqltype.ID, err error) {
	wait, status := time.Since(start), c.ids.Status()
	if err != nil {
		ids = nil
	}
	c.emit(event{Call: &call{start, wait, ids, message(err), status.Healthy, message(status.Err)}})
}

func (c *child) emit(e event) {
	c.mu.Lock()
	defer c.mu.Unlock()
	must(c.out.Encode(e))
}

// leaked returns the goroutines that go on running the library's code.
func leaked() (stacks string) {
	buf := make([]byte, 1<<20)
	for start := time.Now(); time.Since(start) < slowestClose; time.Sleep(20 * time.Millisecond) {
		stacks = ""
		for stack := range strings.SplitSeq(string(buf[:runtime.Stack(buf, true)]), "\n\n") {
			if strings.Contains(stack, "firnid/firn/assigner") || strings.Contains(stack, "firnid/firn/internal") {
				stacks += stack + "\n\n"
			}
		}
		if stacks == "" {
			break
		}
	}
	return stacks
}

func networks() (found []string) {
	addrs, err := net.InterfaceAddrs()
	must(err)
	for _, addr := range addrs {
		if ip, ok := addr.(*net.IPNet); !ok || !ip.IP.IsLoopback() {
			found = append(found, addr.String())
		}
	}
	return found
}

func message(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

// must ends a child that cannot go on.
func must(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
