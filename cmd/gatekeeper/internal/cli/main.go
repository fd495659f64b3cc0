// Package cli defines the commands, flags and exit codes, and wires the other packages together.
package cli

import (
	"context"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"
)

// Main runs the command in os.Args and exits the process.
func Main() {
	delayFirstCollection()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	code := Run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	os.Exit(code)
}

// delayFirstCollection defers the first garbage collection until the heap reaches 32 MB (8 times the
// default), which a short check never does. It restores the GC percentage after that collection.
func delayFirstCollection() {
	previousPercent := debug.SetGCPercent(800)
	runtime.AddCleanup(new(*byte), func(percent int) { debug.SetGCPercent(percent) }, previousPercent)
}
