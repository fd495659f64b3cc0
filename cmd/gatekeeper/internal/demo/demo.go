// Package demo generates a temporary repository with a locked gate, and checks three changes to it.
package demo

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/git"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// Change is a simulated pull request to the demo repository.
type Change struct {
	Title, Description string

	files map[string][]byte
	// sealedLabels, if it is set, replaces the base's labels with a sealed table.
	sealedLabels []byte
	// expectedCodes lists the codes of the expected blocking findings, sorted.
	expectedCodes []report.Code
}

// Run checks each change and passes its report to printReport. It returns an error if a verdict
// differs from the expected one.
func Run(ctx context.Context, printReport func(Change, *report.Report) error) error {
	data := generateChurnData()
	return checkChanges(ctx, data.buildBaseFiles(), data.buildChanges(), printReport)
}

func checkChanges(ctx context.Context, files map[string][]byte, changes []Change, printReport func(Change, *report.Report) error) error {
	dir, err := os.MkdirTemp("", "gatekeeper-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	repo, err := git.OpenMirror(ctx, dir, git.Remote{})
	if err != nil {
		return err
	}
	defer repo.Close()
	for _, change := range changes {
		request, baseFiles := gatekeeper.Request{}, files
		if change.sealedLabels != nil {
			request.Redact = true
			if baseFiles, request.Key, err = buildSealedFiles(change.sealedLabels); err != nil {
				return err
			}
		}
		if request.Base, err = repo.Commit(ctx, "", baseFiles, "Lock the gate"); err != nil {
			return err
		}
		if request.Head, err = repo.Commit(ctx, request.Base, change.files, change.Title); err != nil {
			return err
		}
		result, err := gatekeeper.Check(ctx, repo, request)
		if err != nil {
			return err
		}
		if err := printReport(change, result); err != nil {
			return err
		}
		if err := change.verifyReport(result); err != nil {
			return err
		}
	}
	return nil
}

func (c Change) verifyReport(result *report.Report) error {
	var actualCodes []report.Code
	for _, finding := range result.Findings {
		if finding.Severity.IsBlocking() {
			actualCodes = append(actualCodes, finding.Code)
		}
	}
	slices.Sort(actualCodes)
	actualCodes = slices.Compact(actualCodes)
	if !slices.Equal(actualCodes, c.expectedCodes) || (result.Verdict == report.Pass) != (actualCodes == nil) || len(result.Runs) != 1 {
		return fmt.Errorf("%q should be blocked by %v with 1 run evaluated, but its verdict is %s with blocking findings %v and %d runs. This is a bug in Gatekeeper",
			c.Title, c.expectedCodes, result.Verdict, actualCodes, len(result.Runs))
	}
	return nil
}
