//go:build linux

package faults

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/firnid/firn/snowflake"
)

// A process is a running child, as the test sees it.
type process struct {
	t      *testing.T
	layout snowflake.Layout
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stderr bytes.Buffer  // to be read once it has exited
	exited chan struct{} // closed after the last event

	mu     sync.Mutex
	events []event
}

func startProcess(t *testing.T, s spec, attr syscall.SysProcAttr) (*process, error) {
	text, err := json.Marshal(s)
	check(t, err)
	self, err := os.Executable()
	check(t, err)
	p := &process{t: t, layout: s.Layout, cmd: exec.Command(self), exited: make(chan struct{})}
	p.cmd.Env = append(os.Environ(), childVariable+"="+string(text), "GORACE=halt_on_error=1 atexit_sleep_ms=0")
	attr.Pdeathsig = syscall.SIGKILL
	p.cmd.SysProcAttr, p.cmd.Stderr = &attr, &p.stderr
	p.stdin, err = p.cmd.StdinPipe()
	check(t, err)
	stdout, err := p.cmd.StdoutPipe()
	check(t, err)
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		defer close(p.exited)
		for in := json.NewDecoder(stdout); ; {
			var e event
			if in.Decode(&e) != nil { // A kill can cut the last event short.
				break
			}
			p.mu.Lock()
			p.events = append(p.events, e)
			p.mu.Unlock()
		}
		_ = p.cmd.Wait() // Its events say how it ended.
	}()
	t.Cleanup(func() {
		if p.kill(); t.Failed() && p.stderr.Len() > 0 {
			t.Logf("%v wrote:\n%s", p, &p.stderr)
		}
	})
	return p, nil
}

func (p *process) String() string { return fmt.Sprint("process ", p.cmd.Process.Pid) }

func (p *process) history() []event {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.events
}

func (p *process) calls() (calls []*call) {
	for _, e := range p.history() {
		if e.Call != nil {
			calls = append(calls, e.Call)
		}
	}
	return calls
}

// find waits for an event after the first skip, or for the process to exit.
func (p *process) find(what string, skip int, match func(event) bool) (e event, ok bool) {
	p.t.Helper()
	await(p.t, fmt.Sprint(what, " from ", p), func() bool {
		gone := p.gone()
		for _, e = range p.history()[skip:] {
			if skip++; match(e) {
				ok = true
				break
			}
		}
		return ok || gone
	})
	return e, ok
}

// await waits for an event from now on.
func (p *process) await(what string, match func(event) bool) {
	p.t.Helper()
	if _, ok := p.find(what, len(p.history()), match); !ok {
		p.t.Fatalf("%v exited before %s", p, what)
	}
}

// awaitCall waits for a successful call that starts from now on.
func (p *process) awaitCall(what string, match func(*call) bool) {
	p.t.Helper()
	now := time.Now()
	p.await(what, func(e event) bool {
		return e.Call != nil && e.Call.Err == "" && e.Call.Start.After(now) && match(e.Call)
	})
}

// opened waits for the outcome of Open.
func (p *process) opened() bool {
	p.t.Helper()
	_, ok := p.find("Open", 0, func(e event) bool { return e.Opened })
	return ok
}

func (p *process) awaitRows() {
	p.t.Helper()
	p.await("stored rows", func(e event) bool { return len(e.Stored) > 0 })
}

// age is how far the timestamp of a call's first ID was behind the host's clock.
func (p *process) age(c *call) time.Duration {
	return c.Start.Sub(p.layout.Decode(c.IDs[0]).Time)
}

func (p *process) worker(c *call) int { return p.layout.Decode(c.IDs[0]).Worker }

func (p *process) send(commands ...command) {
	p.t.Helper()
	for _, cmd := range commands {
		_, err := fmt.Fprintln(p.stdin, cmd)
		check(p.t, err)
	}
}

// freeze returns once the kernel has stopped the process.
func (p *process) freeze() {
	p.t.Helper()
	p.send(freeze)
	await(p.t, "SIGSTOP", func() bool {
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.cmd.Process.Pid))
		check(p.t, err)
		return bytes.Contains(stat, []byte(") T "))
	})
}

func (p *process) resume() { check(p.t, p.cmd.Process.Signal(syscall.SIGCONT)) }

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // It may have exited.
	<-p.exited
}

func (p *process) gone() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// close has the process close its generator and exit.
func (p *process) close() event {
	p.t.Helper()
	p.stdin.Close()
	e, ok := p.find("Close", 0, func(e event) bool { return e.Closed })
	if !ok {
		p.t.Fatalf("%v exited without closing", p)
	}
	<-p.exited
	return e
}
