package server

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/bot"
	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge"
	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge/github"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/seal"
)

// exitMemoryLimit is the exit code of a job process that exceeds jobRequest.MaxMemoryBytes.
const exitMemoryLimit = 4

// jobRequest is the first JSON value on the standard input of a job process. Each later one is a jobSignal.
type jobRequest struct {
	Event          forge.Event
	Credentials    github.Credentials
	SigningKey     string
	MaxMemoryBytes int64
}

type jobSignal string

const (
	signalLedgerLocked jobSignal = "ledger_locked"
	signalCancel       jobSignal = "cancel"
)

// jobMessage is a JSON value on the standard output of a job process. It has one field set.
type jobMessage struct {
	Warning                    string
	LocksLedger, UnlocksLedger bool
	Result                     *jobResult
}

type jobResult struct {
	// Events is the result of expanding the job's event.
	Events []forge.Event
	// Verdict is empty if nothing was evaluated.
	Verdict    report.Verdict
	Base, Head string
	Error      string
}

// messageWriter writes JSON values to a pipe. It is safe for concurrent use.
type messageWriter struct {
	mutex sync.Mutex
	pipe  io.Writer
}

// sendMessage ignores errors, because the pipe in the other direction reports that the reader has exited.
func (w *messageWriter) sendMessage(message any) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if data, err := json.Marshal(message, jsontext.AllowInvalidUTF8(true)); err == nil {
		_, _ = w.pipe.Write(append(data, '\n'))
	}
}

// serverMutex is the ledger mutex of the job's repository, which the server holds on behalf of the job.
type serverMutex struct {
	server *messageWriter
	locked chan struct{}
}

func (m serverMutex) Lock() {
	m.server.sendMessage(jobMessage{LocksLedger: true})
	<-m.locked
}

func (m serverMutex) Unlock() { m.server.sendMessage(jobMessage{UnlocksLedger: true}) }

// RunJob is the main function of a job process. Only the server cancels the job, and the process exits if the server does.
func RunJob(ctx context.Context, stdin io.Reader, stdout io.Writer) error {
	var request jobRequest
	decoder := jsontext.NewDecoder(stdin)
	if err := json.UnmarshalDecode(decoder, &request); err != nil {
		return fmt.Errorf("reading the job from standard input; only `gatekeeper serve` starts this command: %w", err)
	}
	go enforceMemoryLimit(request.MaxMemoryBytes)
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	server := &messageWriter{pipe: stdout}
	ledgerMutex := serverMutex{server, make(chan struct{})}
	go func() {
		for signal := jobSignal(""); json.UnmarshalDecode(decoder, &signal) == nil; {
			if signal == signalCancel {
				cancel()
			} else {
				ledgerMutex.locked <- struct{}{}
			}
		}
		killProcessGroup(os.Getpid())
	}()

	client, err := github.NewInstallationClient(request.Credentials, request.Event.Repository)
	if err != nil {
		return err
	}
	options := bot.Options{LedgerMutex: ledgerMutex, Warn: func(err error) { server.sendMessage(jobMessage{Warning: err.Error()}) }}
	if request.SigningKey != "" {
		if options.SigningKey, err = seal.ParseKey(request.SigningKey); err != nil {
			return err
		}
	}
	b := bot.New(client, options)
	defer b.Close()
	result, botResult := handleEvent(ctx, b, request.Event)
	server.sendMessage(jobMessage{Result: &result})
	debug.FreeOSMemory()
	b.WaitForRegenerations(ctx, botResult)
	return nil
}

func handleEvent(ctx context.Context, b *bot.Bot, event forge.Event) (result jobResult, botResult bot.Result) {
	var err error
	if event.NeedsExpansion() {
		result.Events, err = b.ExpandEvent(ctx, event)
	} else {
		botResult = b.HandleEvent(ctx, event)
		if err = botResult.Err; err == nil && botResult.IsUnrecorded {
			err = errors.New("the verdict was not appended to the ledger")
		}
	}
	if r := botResult.Report; r != nil {
		result.Verdict, result.Base, result.Head = r.Verdict, r.Base, r.Head
	}
	if err != nil {
		result.Error = err.Error()
	}
	return result, botResult
}

// enforceMemoryLimit exits the process once the Go runtime holds more than maxBytes.
func enforceMemoryLimit(maxBytes int64) {
	// The soft limit makes the collector free garbage before it counts against maxBytes.
	debug.SetMemoryLimit(maxBytes / 4 * 3)
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}, {Name: "/memory/classes/heap/free:bytes"}}
	for range time.Tick(10 * time.Millisecond) {
		metrics.Read(samples)
		if int64(samples[0].Value.Uint64()-samples[1].Value.Uint64()-samples[2].Value.Uint64()) > maxBytes {
			os.Exit(exitMemoryLimit)
		}
	}
}
