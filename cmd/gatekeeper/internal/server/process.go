package server

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

const (
	// cancellationTimeout is the time in which a cancelled job must publish its failure and exit.
	cancellationTimeout = 12 * time.Second
	maxCrashReportBytes = 2000
)

// The errors of a job that ended without a result, and therefore did not publish its failure.
var (
	errJobLimit   = errors.New("the job exceeded a limit of the App")
	errJobCrashed = errors.New("the job's process ended unexpectedly")
)

// JobOptions configures the process that runs each job.
type JobOptions struct {
	// Arguments make this program call RunJob.
	Arguments []string
	// SecretVariables names the environment variables that the process does not inherit.
	SecretVariables []string
	// SigningKey is the text of the key that signs ledgers, and never decrypts. It may be empty.
	SigningKey     string
	MaxMemoryBytes int64
	// Timeout is at most MaxJobTimeout.
	Timeout time.Duration
}

// jobProcess is a running job.
type jobProcess struct {
	options JobOptions
	cmd     *exec.Cmd
	stdin   messageWriter
	stderr  strings.Builder
	// results receives at most one result. It is closed when the process has exited and its files are deleted.
	results chan jobResult
	// mutex orders killProcess before the wait for the process, after which its ID may be reused.
	mutex     sync.Mutex
	hasExited bool
}

// startJobProcess starts a process for request. It holds ledgerMutex while the process requests it.
func startJobProcess(options JobOptions, request jobRequest, ledgerMutex sync.Locker, log *slog.Logger) (_ *jobProcess, err error) {
	executable, err := os.Executable()
	if err != nil {
		return nil, err
	}
	temporaryDirectory, err := os.MkdirTemp("", "job-")
	if err != nil {
		return nil, err
	}
	p := &jobProcess{options: options, cmd: exec.Command(executable, options.Arguments...), results: make(chan jobResult, 1)} //nolint:noctx // cancelJob and killProcess end it.
	p.cmd.Env = append(slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(options.SecretVariables, name)
	}), "TMPDIR="+temporaryDirectory, "TMP="+temporaryDirectory)
	p.cmd.Stderr, p.cmd.SysProcAttr = &p.stderr, newProcessGroupAttributes()
	stdin, stdinErr := p.cmd.StdinPipe()
	stdout, stdoutErr := p.cmd.StdoutPipe()
	if err = errors.Join(stdinErr, stdoutErr); err == nil {
		err = p.cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(temporaryDirectory))
	}
	p.stdin.pipe = stdin
	p.stdin.sendMessage(request)
	go func() {
		defer close(p.results)
		p.receiveMessages(stdout, ledgerMutex, log)
		// This ends the git processes of a job that crashed.
		p.killProcess()
		p.mutex.Lock()
		p.hasExited = true
		p.mutex.Unlock()
		_ = p.cmd.Wait() // waitForResult reads the exit status
		if err := os.RemoveAll(temporaryDirectory); err != nil {
			log.Warn("degraded", "error", err.Error())
		}
	}()
	return p, nil
}

// receiveMessages returns when the process exits.
func (p *jobProcess) receiveMessages(stdout io.Reader, ledgerMutex sync.Locker, log *slog.Logger) {
	isLedgerLocked := false
	for decoder := jsontext.NewDecoder(stdout); ; {
		var message jobMessage
		err := json.UnmarshalDecode(decoder, &message)
		if isLedgerLocked && (err != nil || message.UnlocksLedger) {
			isLedgerLocked = false
			ledgerMutex.Unlock()
		}
		switch {
		case err != nil:
			return
		case message.LocksLedger:
			ledgerMutex.Lock()
			isLedgerLocked = true
			p.stdin.sendMessage(signalLedgerLocked)
		case message.Result != nil:
			p.results <- *message.Result
		case message.Warning != "":
			log.Warn("degraded", "error", message.Warning)
		}
	}
}

func (p *jobProcess) killProcess() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if !p.hasExited {
		killProcessGroup(p.cmd.Process.Pid)
	}
}

// cancelJob cancels the job's context, and kills the process unless it exits within cancellationTimeout.
func (p *jobProcess) cancelJob() {
	time.AfterFunc(cancellationTimeout, p.killProcess)
	p.stdin.sendMessage(signalCancel)
}

// waitForResult returns the job's result, or else an error that wraps errJobLimit or errJobCrashed. Cancelling ctx cancels the job.
func (p *jobProcess) waitForResult(ctx context.Context) (jobResult, error) {
	defer context.AfterFunc(ctx, p.cancelJob)()
	timer := time.AfterFunc(p.options.Timeout, p.killProcess)
	result, hasResult := <-p.results
	switch hasTimedOut := !timer.Stop(); {
	case hasResult:
		return result, nil
	case hasTimedOut:
		return result, fmt.Errorf("%w: it did not finish within %v (--job-timeout). Use fewer seeds, runs or rows", errJobLimit, p.options.Timeout)
	case p.cmd.ProcessState.ExitCode() == exitMemoryLimit:
		return result, fmt.Errorf("%w: it needs more than %d MB of memory (--job-memory). Use smaller tables, or raise the limit", errJobLimit, p.options.MaxMemoryBytes>>20)
	}
	return result, fmt.Errorf("%w (%v)", errJobCrashed, p.cmd.ProcessState)
}

// getCrashReport returns the start of the standard error of a process that has exited.
func (p *jobProcess) getCrashReport() string {
	return report.Truncate(p.stderr.String(), maxCrashReportBytes)
}

// waitForExit waits for a job that has sent its result, and that may still poll a workflow run. Cancelling ctx cancels the job.
func (p *jobProcess) waitForExit(ctx context.Context) {
	defer context.AfterFunc(ctx, p.cancelJob)()
	<-p.results
}
