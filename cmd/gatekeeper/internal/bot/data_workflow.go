package bot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge"
	"github.com/gatekeeper/gatekeeper/gatekeeper/ledger"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

const (
	// dataArtifactName is the name of the artifact that the data workflow uploads.
	dataArtifactName = "gatekeeper-data"
	// maxBaseLookups bounds the requests that findArtifactBase sends.
	maxBaseLookups = 10
)

// errDataPending means that the data workflow is still running. Its completion triggers the next job.
var errDataPending = errors.New("the data workflow has not completed")

// isBaseRun reports whether run may provide the base's artifact. A pull request can edit the workflow, so its runs may not.
func isBaseRun(run forge.WorkflowRun) bool {
	return slices.Contains([]string{"push", "workflow_dispatch", "schedule"}, run.EventName)
}

// newHeadRunFilter selects the runs that may provide a head's artifact. Anyone can open a pull
// request with the same commit from a fork, against any branch.
func newHeadRunFilter(headRepositoryID int64) func(forge.WorkflowRun) bool {
	return func(run forge.WorkflowRun) bool {
		return run.EventName == "merge_group" || run.EventName == "pull_request" && run.HeadRepositoryID == headRepositoryID
	}
}

// observeEvent stores the data workflow's run whose completion event reports.
func (l *inputLoader) observeEvent(event forge.Event) {
	if event.Workflow != "" && event.Workflow == l.dataWorkflow {
		l.completedRun = event.Run
	}
}

// listRuns returns the data workflow's runs on commit that satisfy isEligible, newest first.
// GitHub's list comes from a search index, which can lag behind the event.
func (l *inputLoader) listRuns(ctx context.Context, commit string, isEligible func(forge.WorkflowRun) bool) ([]forge.WorkflowRun, error) {
	runs, err := l.workflows.ListWorkflowRuns(ctx, l.dataWorkflow, commit)
	if l.completedRun.Head == commit && !slices.ContainsFunc(runs, func(run forge.WorkflowRun) bool { return run.ID == l.completedRun.ID }) {
		runs = append(runs, l.completedRun)
	}
	runs = slices.DeleteFunc(runs, func(run forge.WorkflowRun) bool { return !isEligible(run) })
	slices.SortFunc(runs, func(a, b forge.WorkflowRun) int { return cmp.Compare(b.ID, a.ID) })
	return runs, err
}

// findNewestRun returns the first run of listRuns, or the zero value if there is none.
func (l *inputLoader) findNewestRun(ctx context.Context, commit string, isEligible func(forge.WorkflowRun) bool) (forge.WorkflowRun, error) {
	runs, err := l.listRuns(ctx, commit, isEligible)
	switch {
	case err != nil || len(runs) == 0:
		return forge.WorkflowRun{}, err
	case runs[0].Conclusion == "":
		return l.workflows.GetWorkflowRun(ctx, runs[0].ID) // the list may lag
	}
	return runs[0], nil
}

// downloadArtifacts sets the newest artifacts of commits in inputs.
func (l *inputLoader) downloadArtifacts(ctx context.Context, commits commitPair, inputs *changeInputs) error {
	headRun, err := l.findNewestRun(ctx, commits.head, newHeadRunFilter(inputs.headRepositoryID))
	if err != nil {
		return err
	}
	if headRun.Conclusion == "" {
		return errDataPending
	}
	baseRun, err := l.findNewestRun(ctx, commits.base, isBaseRun)
	if err != nil {
		return err
	}
	if baseRun.ID != 0 && baseRun.Conclusion == "" {
		return errDataPending
	}
	var record ledger.Artifact
	if inputs.headArtifact, record, err = l.artifacts.openArtifact(ctx, headRun, dataArtifactName, time.Time{}); err != nil {
		return fmt.Errorf("%s: %w", l.dataWorkflow, err)
	}
	inputs.artifactRecords = append(inputs.artifactRecords, record)
	if inputs.artifactBase, err = l.findArtifactBase(ctx, commits, headRun); err != nil || baseRun.ID == 0 {
		return err
	}
	inputs.baseArtifact, record, err = l.artifacts.openArtifact(ctx, baseRun, dataArtifactName, time.Time{})
	if _, isMissing := errors.AsType[missingArtifactError](err); isMissing {
		// Only a gate that compares with the base needs this artifact, and that gate blocks without it.
		l.warn(fmt.Errorf("%s on the base: %w", l.dataWorkflow, err))
		return nil
	}
	record.AtBase = true
	inputs.artifactRecords = append(inputs.artifactRecords, record)
	return err
}

// downloadReviewedArtifacts sets in inputs the newest artifacts of commits that were uploaded by reviewTime and still exist.
func (l *inputLoader) downloadReviewedArtifacts(ctx context.Context, commits commitPair, reviewTime time.Time, inputs *changeInputs) (err error) {
	openNewest := func(commit string, isEligible func(forge.WorkflowRun) bool) (*source.Directory, forge.WorkflowRun, error) {
		runs, err := l.listRuns(ctx, commit, isEligible)
		for _, run := range runs {
			directory, _, err := l.artifacts.openArtifact(ctx, run, dataArtifactName, reviewTime)
			if _, isMissing := errors.AsType[missingArtifactError](err); !isMissing {
				return directory, run, err
			}
		}
		return nil, forge.WorkflowRun{}, err
	}
	var headRun forge.WorkflowRun
	if inputs.headArtifact, headRun, err = openNewest(commits.head, newHeadRunFilter(inputs.headRepositoryID)); err != nil {
		return err
	}
	if inputs.artifactBase, err = l.findArtifactBase(ctx, commits, headRun); err != nil {
		return err
	}
	inputs.baseArtifact, _, err = openNewest(commits.base, isBaseRun)
	return err
}

// findArtifactBase returns the base commit into which headRun merged the head, or "" if that is
// commits.base. GitHub does not record it, so it is the newest first-parent commit that was pushed
// before headRun was created: by the ID of the push's run if there is one, or else by commit time.
func (l *inputLoader) findArtifactBase(ctx context.Context, commits commitPair, headRun forge.WorkflowRun) (artifactBase string, err error) {
	if headRun.EventName != "pull_request" {
		return "", nil
	}
	log, err := l.mirror.repository.Log(ctx, commits.head+".."+commits.base, nil)
	if err != nil {
		return "", err
	}
	lookupCount, hasPushRuns := 0, false
	for _, commit := range slices.Backward(log) {
		if hasTime := !headRun.CreatedAt.IsZero(); (!hasTime || !commit.Time.After(headRun.CreatedAt)) && lookupCount < maxBaseLookups {
			lookupCount++
			runs, err := l.listRuns(ctx, commit.ID, func(run forge.WorkflowRun) bool { return run.EventName == "push" })
			if err != nil {
				return "", err
			}
			// Where pushes start runs, a commit without one was pushed together with its child.
			if hasPushRuns = hasPushRuns || len(runs) > 0; len(runs) > 0 && runs[len(runs)-1].ID < headRun.ID || !hasPushRuns && hasTime {
				break
			}
		}
		if len(commit.Parents) > 0 {
			artifactBase = commit.Parents[0]
		}
	}
	return artifactBase, nil
}

// isBaselineChanged reports whether the artifact of the commit base differs from the base
// artifact of verdict in a file that verdict read or reported.
func (l *inputLoader) isBaselineChanged(ctx context.Context, verdict *report.Report, base string) (bool, error) {
	digests := listArtifactBaselines(verdict)
	for _, finding := range verdict.Findings {
		if _, wasRead := digests[finding.Path]; !wasRead && (finding.Code == report.DataNoBase || finding.Code == report.DataInvalid) {
			digests[finding.Path] = ""
		}
	}
	if len(digests) == 0 {
		return false, nil
	}
	if l.completedRun.Head != base || !isBaseRun(l.completedRun) {
		run, err := l.findNewestRun(ctx, base, isBaseRun)
		if err != nil || run.Conclusion == "" {
			// The completion of a newer run triggers this comparison again.
			return run.ID == 0, err
		}
		l.completedRun = run
	}
	artifact, _, err := l.artifacts.openArtifact(ctx, l.completedRun, dataArtifactName, time.Time{})
	if err != nil {
		return true, err
	}
	for path, expected := range digests {
		if digest, _ := artifact.Digest(ctx, path); digest.SHA256 != expected { // a missing file has no digest
			return true, nil
		}
	}
	return false, nil
}

// listArtifactBaselines returns the SHA-256 of each file that verdict read from the base's artifact, by path.
func listArtifactBaselines(verdict *report.Report) map[string]string {
	digests := map[string]string{}
	for _, run := range verdict.Runs {
		for _, input := range run.Inputs {
			// An entry of v1.0 has no origins.
			if input.AtBase && input.External && input.Origin != string(source.DataDirectory) {
				digests[input.Path] = input.SHA256
			}
		}
	}
	return digests
}
