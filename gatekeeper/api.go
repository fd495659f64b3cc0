package gatekeeper

import (
	"context"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/revision"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/runfile"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/scoring"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/settings"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// SettingsPath is the path of a repository's settings file.
const SettingsPath = settings.Path

type (
	// Repository is the part of git that a check reads.
	Repository = revision.Repository
	// Commit is a commit with its changes against its first parent.
	Commit = revision.Commit
	// Settings is the content of the settings file, merged with the defaults.
	Settings = settings.Settings
	// Job is one run under one gate.
	Job = scoring.Job
	// Sources lists the origins of a job's input files.
	Sources = source.Sources
)

// RecordRun returns a run file's content with the values, verdicts and digests of runs written into it.
func RecordRun(ctx context.Context, content []byte, sources Sources, jobs []Job, runs []report.Run) ([]byte, error) {
	return runfile.RecordResults(ctx, content, sources, jobs, runs)
}
