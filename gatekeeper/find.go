package gatekeeper

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/change"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/contract"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/revision"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/scoring"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/settings"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// FindJobs returns a job for each scored gate, draft or locked, whose name or `runs` matches nameOrRun.
// It reads no history, so a later stage's selection is taken from the run file. If no gate
// matches, the error is an input.RequestError.
func FindJobs(ctx context.Context, files *source.Snapshot, nameOrRun string) ([]scoring.Job, error) {
	loader := revision.NewLoader(nil)
	_, gates, err := listGates(ctx, loader, files)
	if err != nil {
		return nil, err
	}
	var jobs []scoring.Job
	var gateNames []string
	for _, g := range gates {
		if !g.Scored {
			continue
		}
		runMatcher := &gate.Spec{}
		if glob := g.Value.Get("runs").Scalar(); glob != "" {
			runMatcher.Runs = path.Join(g.WorkingDirectory(), glob)
		}
		spec, problems := loader.DecodeGate(g)
		if spec != nil {
			runMatcher = spec
		}
		if gateNames = append(gateNames, g.Name); runMatcher.Runs != "" {
			gateNames[len(gateNames)-1] += fmt.Sprintf(" (runs: %s)", runMatcher.Runs)
		}
		isRun := files.Has(nameOrRun) && change.IsRun(runMatcher, nameOrRun)
		switch {
		case !isRun && g.Name != nameOrRun:
		case spec == nil:
			return nil, input.Rejectf("%s:%d: %s", g.Path, g.FindLine(problems[0].Pointer), problems[0].Message)
		case isRun:
			file, err := loader.LoadRunMetadata(ctx, files, spec, nameOrRun)
			if err != nil {
				return nil, err
			}
			jobs = append(jobs, change.NewJob(g, spec, nameOrRun, file.Selected))
		default:
			jobs = append(jobs, change.NewJob(g, spec, "", ""))
		}
	}
	switch {
	case len(gateNames) == 0:
		return nil, input.Rejectf("No gate has metrics. Run \"gatekeeper init\" to write one.")
	case len(jobs) == 0:
		return nil, input.Rejectf("%.200q is neither a scored gate nor a run file of one. The gates are: %.2000s.", nameOrRun, strings.Join(gateNames, ", "))
	}
	return jobs, nil
}

// IsProtected reports whether editing the file at path would need an amendment or a ratification.
func IsProtected(ctx context.Context, files *source.Snapshot, path string) (bool, error) {
	loader := revision.NewLoader(nil)
	config, gates, err := listGates(ctx, loader, files)
	if err != nil || !files.Has(path) {
		return false, err
	}
	return config.AppendOnly.Match(path) || config.Frozen.Match(path) || slices.ContainsFunc(gates, func(g *contract.Gate) bool {
		return slices.ContainsFunc(change.ListFrozenFiles(g, loader.DecodeLockedGate(g)), func(frozen string) bool { return source.InputIncludes(frozen, path) })
	}), nil
}

// listGates returns the settings and the gates of every contract. An invalid contract or settings file is an input.RequestError.
func listGates(ctx context.Context, loader *revision.Loader, files *source.Snapshot) (*settings.Settings, []*contract.Gate, error) {
	loadedRevision, err := loader.LoadSettings(ctx, files)
	if err != nil {
		return nil, nil, err
	}
	if len(loadedRevision.SettingsErrors) > 0 {
		return nil, nil, input.Rejectf("%s: %s", settings.Path, loadedRevision.SettingsErrors[0].Message)
	}
	var gates []*contract.Gate
	for _, path := range loadedRevision.Settings.Contracts.ListMatches(files) {
		document, err := loader.LoadDocument(ctx, files, path)
		if err != nil {
			return nil, nil, err
		}
		if !document.Readable {
			return nil, nil, input.Rejectf("%s:%d: %s", path, document.Diagnostics[0].Line, document.Diagnostics[0].Message)
		}
		gates = append(gates, document.Gates...)
	}
	return loadedRevision.Settings, gates, nil
}
