package bot

import (
	"context"

	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// checker runs gatekeeper.Check on commits of the mirror.
type checker struct {
	mirror *mirror
	inputs *inputLoader
}

// checkWithoutRatifications fetches head and its inputs, and checks it against the current tip of
// baseBranch with no ratifications.
func (c *checker) checkWithoutRatifications(ctx context.Context, baseBranch, head string, headRepositoryID int64) (*report.Report, error) {
	commits, err := c.inputs.loadInputs(ctx, baseBranch, head, headRepositoryID)
	if err != nil {
		return nil, err
	}
	return c.checkCommits(ctx, commits, nil)
}

func (c *checker) checkCommits(ctx context.Context, commits commitPair, ratifications []report.Ratification) (*report.Report, error) {
	return c.checkRequest(ctx, c.inputs.newRequest(commits, ratifications))
}

func (c *checker) checkRequest(ctx context.Context, request gatekeeper.Request) (*report.Report, error) {
	return retryGitRead(ctx, func() (*report.Report, error) { return gatekeeper.Check(ctx, c.mirror.repository, request) })
}

// isVerdictStale reports whether checkReport may differ at the current tips of baseBranch and the default branch.
func (c *checker) isVerdictStale(ctx context.Context, baseBranch string, checkReport *report.Report) (bool, error) {
	tips, err := c.mirror.fetchTips(ctx, baseBranch)
	if err != nil || tips.base != checkReport.Base && len(listArtifactBaselines(checkReport)) > 0 {
		return true, err
	}
	isStale, err := gatekeeper.IsAffected(ctx, c.mirror.repository, checkReport.Dependencies, checkReport.Base, tips.base)
	oldDefaultTip := c.inputs.byCommits[commitPair{checkReport.Base, checkReport.Head}].defaultTip
	if isStale || oldDefaultTip == "" || tips.defaultTip == "" {
		return isStale, err
	}
	return gatekeeper.IsAffected(ctx, c.mirror.repository, checkReport.Dependencies, oldDefaultTip, tips.defaultTip)
}
