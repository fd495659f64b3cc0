//go:build unix

package server

import "syscall"

func newProcessGroupAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// killProcessGroup kills the job process pid and its git processes.
func killProcessGroup(pid int) { _ = syscall.Kill(-pid, syscall.SIGKILL) }
