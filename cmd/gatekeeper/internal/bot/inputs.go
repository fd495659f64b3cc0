package bot

import (
	"context"
	"time"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge"
	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/ledger"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/seal"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// inputLoader provides the inputs of a check other than its two commits.
type inputLoader struct {
	workflows forge.WorkflowService
	mirror    *mirror
	artifacts *artifactCache
	warn      warnFunc

	data, baseData *source.Directory
	// key decrypts sealed tables. It is nil in the App, which serves many repositories.
	key    *seal.Key
	ledger gatekeeper.QueryLedger
	// isUntrusted is set while the change of an author without write access is evaluated.
	isUntrusted bool
	// dataWorkflow is the file name of a workflow that generates tables for each commit.
	dataWorkflow string
	// completedRun is a run of dataWorkflow that is known to have completed, or the zero value.
	completedRun forge.WorkflowRun
	// shards is nil unless other jobs computed the seeds.
	shards    map[string][]byte
	byCommits map[commitPair]changeInputs
}

type commitPair struct{ base, head string }

// changeInputs contains the inputs that were loaded for one commitPair.
type changeInputs struct {
	// defaultTip is empty if the base is the default branch.
	defaultTip string
	// headRepositoryID identifies the repository that contains a pull request's head.
	headRepositoryID           int64
	headArtifact, baseArtifact *source.Directory
	artifactBase               string
	artifactRecords            []ledger.Artifact
	shards                     map[string][]byte
}

func (l *inputLoader) hasRestrictedData() bool { return l.data != nil || l.baseData != nil }

// hasExternalInputs reports whether a verdict depends on anything other than commits.
func (l *inputLoader) hasExternalInputs() bool { return l.hasRestrictedData() || l.dataWorkflow != "" }

// spansJobs reports whether other jobs produce inputs of the verdict.
func (l *inputLoader) spansJobs() bool { return l.dataWorkflow != "" || l.shards != nil }

// loadInputs fetches head and the current tip of baseBranch, and downloads their artifacts.
func (l *inputLoader) loadInputs(ctx context.Context, baseBranch, head string, headRepositoryID int64) (commitPair, error) {
	tips, err := l.mirror.fetchTips(ctx, baseBranch, head)
	if err != nil {
		return commitPair{}, err
	}
	commits := commitPair{tips.base, head}
	return commits, l.loadCommitInputs(ctx, commits, tips.defaultTip, headRepositoryID)
}

// loadCommitInputs is loadInputs for commits that have been fetched.
func (l *inputLoader) loadCommitInputs(ctx context.Context, commits commitPair, defaultTip string, headRepositoryID int64) error {
	inputs := changeInputs{defaultTip: defaultTip, headRepositoryID: headRepositoryID, shards: l.shards}
	if l.dataWorkflow != "" {
		if err := l.downloadArtifacts(ctx, commits, &inputs); err != nil {
			return err
		}
	}
	l.byCommits[commits] = inputs
	return nil
}

// newRequest builds the request for commits, whose inputs must have been loaded.
func (l *inputLoader) newRequest(commits commitPair, ratifications []report.Ratification) gatekeeper.Request {
	return l.buildRequest(commits, l.byCommits[commits], ratifications)
}

// newReviewedRequest builds the request for the commits that pull had at reviewTime. current is the report that is being computed.
func (l *inputLoader) newReviewedRequest(ctx context.Context, pull forge.PullRequest, commits commitPair, reviewTime time.Time, current *report.Report) (request gatekeeper.Request, err error) {
	inputs := changeInputs{defaultTip: current.DefaultTip, headRepositoryID: pull.HeadRepositoryID}
	if l.dataWorkflow != "" {
		err = l.downloadReviewedArtifacts(ctx, commits, reviewTime, &inputs)
	}
	return l.buildRequest(commits, inputs, current.Ratifications), err
}

// buildRequest is the only function that selects the inputs of a check. It never sets
// AssumeRatified, with which an unratified gate would read restricted data.
func (l *inputLoader) buildRequest(commits commitPair, inputs changeInputs, ratifications []report.Ratification) gatekeeper.Request {
	request := gatekeeper.Request{
		Base: commits.base, Head: commits.head, Ratifications: ratifications, DefaultTip: inputs.defaultTip, ResolveBranch: l.mirror.resolveBranch,
		Data: l.data, BaseData: l.baseData, RestrictData: l.hasRestrictedData(),
		Artifact: inputs.headArtifact, BaseArtifact: inputs.baseArtifact, ArtifactBase: inputs.artifactBase,
		Redact: true, Ledger: l.ledger, Key: l.key.ToDecrypter(), Untrusted: l.isUntrusted,
	}
	// Shards are computed without ratifications, which can make more files readable.
	if len(ratifications) == 0 || !l.hasRestrictedData() {
		request.Shards = inputs.shards
	}
	return request
}

// releaseHeadArtifacts discards all loaded inputs, and deletes their artifacts except those of
// base commits, which the next pull request may reuse.
func (l *inputLoader) releaseHeadArtifacts() {
	baseArtifacts := map[*source.Directory]bool{}
	for _, inputs := range l.byCommits {
		baseArtifacts[inputs.baseArtifact] = true
	}
	clear(l.byCommits)
	l.artifacts.evictExcept(baseArtifacts)
}
