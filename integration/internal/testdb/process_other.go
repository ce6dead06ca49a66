//go:build !linux

package testdb

import (
	"os"
	"syscall"
)

func sysProcAttr(string) *syscall.SysProcAttr { return nil }

func memoryDir() string { return "" }

func chown(string, string) error { return nil }

func killTree(p *os.Process) { _ = p.Kill() }
