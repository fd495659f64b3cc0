//go:build !unix

package server

import (
	"os"
	"syscall"
)

func newProcessGroupAttributes() *syscall.SysProcAttr { return nil }

// killProcessGroup kills the job process pid. Its git processes exit when their pipes close.
func killProcessGroup(pid int) {
	if process, err := os.FindProcess(pid); err == nil {
		_ = process.Kill()
		_ = process.Release()
	}
}
