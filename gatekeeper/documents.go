package gatekeeper

import (
	"context"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/citation"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// DocumentCheck is the result of checking every marked number in the documents.
type DocumentCheck struct {
	Findings []report.Finding
	Numbers  report.CheckCounts
	// Corrected has each document that has a wrong number.
	Corrected map[string]citation.Correction
}

// CheckDocuments checks each marked number, including those that Check skips as unchanged.
func CheckDocuments(ctx context.Context, repo Repository, request Request) (*DocumentCheck, error) {
	completed, err := NewChecker(repo).runSteps(ctx, request)
	if err != nil {
		return nil, err
	}
	if completed.change == nil {
		return &DocumentCheck{Findings: completed.report.Findings}, nil
	}
	checker := citation.Checker{Change: completed.change, Histories: completed.histories, Runs: completed.report.Runs, IncludeUnchanged: true}
	result, err := checker.Check(ctx)
	return &DocumentCheck{report.SortFindings(result.Findings), checker.Numbers, checker.Corrected}, err
}
