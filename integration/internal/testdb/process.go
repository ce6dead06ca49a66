package testdb

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"
)

// A Process is a throwaway server on a free loopback port.
type Process struct {
	Addr string // host:port

	port    string
	dir     string   // its data and its log; removed with it
	user    string   // the account to run as when the tests run as root
	env     []string // added to the tests' environment
	command []string
	ready   func(context.Context) error

	mu     sync.Mutex
	cmd    *exec.Cmd
	exited chan struct{}
}

// benchmarking reports whether servers must run as in production, and not at the least cost.
func benchmarking() bool { return flag.Lookup("test.bench").Value.String() != "" }

// tempDir is where servers keep their files: in memory if there is room. No test cuts the
// power, and a killed server loses as little there as on a disk.
func tempDir() string {
	if benchmarking() {
		return os.TempDir()
	}
	return cmp.Or(memoryDir(), os.TempDir())
}

// newProcess reserves a port and a folder for a server.
func newProcess(user string) (*Process, error) {
	addr, err := FreeAddr()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(tempDir(), "firn-")
	if err != nil {
		return nil, err
	}
	_, port, _ := net.SplitHostPort(addr)
	return &Process{Addr: addr, port: port, dir: dir, user: user}, chown(dir, user)
}

// reserved keeps FreeAddr's connections from being collected.
var reserved sync.Map

// FreeAddr returns a loopback address on which nothing listens. A connection to it stays
// open, so the system gives its port to no other test while a server starts or is down.
// The server itself can bind it, because servers set SO_REUSEADDR.
func FreeAddr() (string, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	defer l.Close()
	client, err := net.Dial("tcp", l.Addr().String())
	if err != nil {
		return "", err
	}
	server, err := l.Accept()
	reserved.Store(client, server)
	return l.Addr().String(), err
}

func (p *Process) exec(command ...string) *exec.Cmd {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir = p.dir
	cmd.Env = append(os.Environ(), p.env...)
	cmd.SysProcAttr = sysProcAttr(p.user)
	return cmd
}

// prepare runs a command that sets up the server's files.
func (p *Process) prepare(command ...string) error {
	if out, err := p.exec(command...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", command[0], err, out)
	}
	return nil
}

// start runs the server and waits until it answers.
func (p *Process) start() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	log, err := os.Create(filepath.Join(p.dir, "server.log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd, exited := p.exec(p.command...), make(chan struct{})
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return err
	}
	p.cmd, p.exited = cmd, exited
	go func() {
		_ = cmd.Wait() // It ends by being killed.
		close(exited)
	}()

	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	for {
		if err = p.ready(ctx); err == nil {
			return nil
		}
		select {
		case <-time.After(50 * time.Millisecond):
			continue
		case <-exited:
		case <-ctx.Done():
		}
		out, _ := os.ReadFile(log.Name())
		return fmt.Errorf("%s did not start: %w\n%s", p.command[0], err, out)
	}
}

// Kill ends the server as a crash would, and keeps its files.
func (p *Process) Kill() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.cmd != nil {
		killTree(p.cmd.Process)
		<-p.exited
		p.cmd = nil
	}
}

// Stop shuts a PostgreSQL server down cleanly.
func (p *Process) Stop(tb testing.TB) {
	tb.Helper()
	check(tb, p.cmd.Process.Signal(os.Interrupt))
	<-p.exited
	p.cmd = nil
}

// Restart kills the server if it runs, and starts it on the same port and files.
func (p *Process) Restart(tb testing.TB) {
	tb.Helper()
	// PostgreSQL refuses to start until the last of its old children is gone.
	var err error
	for range 10 {
		p.Kill()
		if err = p.start(); err == nil {
			return
		}
		time.Sleep(500 * time.Millisecond)
	}
	tb.Fatal(err)
}

func (p *Process) remove() {
	// A killed PostgreSQL leaves a shared-memory segment behind.
	if p.user == "postgres" && p.cmd != nil && p.cmd.Process.Signal(syscall.SIGQUIT) == nil {
		select {
		case <-p.exited:
		case <-time.After(5 * time.Second):
		}
	}
	p.Kill()
	_ = os.RemoveAll(p.dir)
}
