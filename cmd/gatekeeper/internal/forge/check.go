package forge

import (
	"context"
	"errors"
)

// Level is the severity of an annotation.
type Level string

// The levels, with the names that the Checks API uses.
const (
	Failure Level = "failure"
	Warning Level = "warning"
	Notice  Level = "notice"
)

// Annotation is a plain-text message. If Path is set, it refers to Line of that file.
type Annotation struct {
	Level   Level
	Path    string
	Line    int
	Title   string
	Message string
}

// CheckResult is the conclusion of a check run. It can only pass or fail, because a neutral or
// skipped check does not block a merge.
type CheckResult struct {
	Passed      bool
	Title       string
	Summary     string // Markdown
	URL         string
	Annotations []Annotation // in descending severity, because the list may be truncated
}

// CheckState is the published state of a check.
type CheckState int

// The states of a check.
const (
	CheckIncomplete CheckState = iota // pending, missing or unreadable
	CheckPassed
	CheckFailed
)

// ErrIncomplete matches an error of Finish that occurred after the conclusion was published.
var ErrIncomplete = errors.New("the check's annotations are incomplete")

// CheckRun is one check run on a commit.
type CheckRun interface {
	// Start sets the check to pending. This supersedes any earlier result on the commit, so a
	// job that crashes leaves no stale pass.
	Start(ctx context.Context) error
	// Resume is Start for a verdict that spans several jobs. It reuses the check run that an
	// earlier job left pending, which would otherwise never complete.
	Resume(ctx context.Context) error
	// Finish publishes result. It does not require a preceding Start.
	Finish(ctx context.Context, result CheckResult) error
	// GetState reads the state that any job last published.
	GetState(ctx context.Context) CheckState
}

// CheckService creates check runs.
type CheckService interface {
	// NewCheckRun returns a check run called name on commit. It sends no request.
	NewCheckRun(name, commit string) CheckRun
}
