package testdb

import (
	"fmt"
	"os"
	"os/user"
	"strconv"
	"strings"
	"syscall"
)

// sysProcAttr makes a server die with the tests, even when they time out.
func sysProcAttr(account string) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Credential: credential(account)}
}

// memoryDir returns a folder in memory, or "" if it is small, as in a container.
func memoryDir() string {
	const dir, room = "/dev/shm", 8 << 30
	var fs syscall.Statfs_t
	if syscall.Statfs(dir, &fs) != nil || fs.Bavail < room/uint64(fs.Bsize) {
		return ""
	}
	return dir
}

// credential is nil unless the tests run as root and the server refuses to.
func credential(account string) *syscall.Credential {
	u, err := user.Lookup(account)
	if err != nil || os.Geteuid() != 0 {
		return nil
	}
	uid, _ := strconv.Atoi(u.Uid)
	gid, _ := strconv.Atoi(u.Gid)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
}

func chown(dir, account string) error {
	if c := credential(account); c != nil {
		return os.Chown(dir, int(c.Uid), int(c.Gid))
	}
	return nil
}

// killTree kills a server's children too: PostgreSQL's would go on answering.
func killTree(p *os.Process) {
	if p.Signal(syscall.SIGSTOP) != nil { // so that it starts no more
		return
	}
	children, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", p.Pid))
	for child := range strings.FieldsSeq(string(children)) {
		if pid, err := strconv.Atoi(child); err == nil {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
	_ = p.Kill()
}
