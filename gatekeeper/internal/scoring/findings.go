package scoring

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// Sentinels for input.Error.Err, which select a finding code other than data.invalid.
var (
	errDigestMismatch  = errors.New("the file's digest differs from the pinned digest")
	errContractInvalid = errors.New("the gate is invalid for the frozen table's groups")
	errDigestMissing   = errors.New("a frozen external file has no pinned digest")
)

// findingList collects the findings of one job.
type findingList struct {
	job   Job
	items []report.Finding
}

// addFinding appends a finding for path. An empty path defaults to the run file, or else to the gate's location.
func (l *findingList) addFinding(code report.Code, severity report.Severity, path, format string, args ...any) {
	finding := report.Finding{Code: code, Severity: severity, Gate: l.job.Gate, Path: cmp.Or(path, l.job.Run), Message: fmt.Sprintf(format, args...)}
	if finding.Path == "" {
		finding.Path, finding.Line = l.job.Contract, l.job.Line
	}
	l.items = append(l.items, finding)
}

// addContractFinding appends a contract.invalid finding at the gate's location.
func (l *findingList) addContractFinding(severity report.Severity, message string) {
	l.items = append(l.items, report.Finding{Code: report.ContractInvalid, Severity: severity, Gate: l.job.Gate, Path: l.job.Contract, Line: l.job.Line, Message: message})
}

// addInputError converts an input.Error to a finding, and returns any other error. The finding is
// a warning if it affects no gated metric and is neither a digest error nor a false claim.
func (l *findingList) addInputError(err error, isGated bool) error {
	inputErr, ok := input.AsError(err)
	if !ok {
		return err
	}
	code, severity, message := report.DataInvalid, report.Error, strings.TrimSuffix(err.Error(), ".")+"."
	switch {
	case errors.Is(err, errContractInvalid):
		l.addContractFinding(severity, inputErr.Problem)
		return nil
	case errors.Is(err, errDigestMismatch):
		code = report.DigestMismatch
	case errors.Is(err, errDigestMissing):
		code = report.DigestMissing
	case errors.Is(err, dataset.ErrAggregateMismatch):
		code = report.RunMisreported
	case !isGated:
		severity, message = report.Warning, message+" This affects only ungated metrics."
	}
	l.addFinding(code, severity, strings.TrimSuffix(inputErr.Path, baseCopySuffix), "%s", message)
	if errors.Is(err, errRenamedCopy) {
		l.items[len(l.items)-1].Since = report.Revision1
	}
	return nil
}

func (l *findingList) hasBlocking() bool {
	return slices.ContainsFunc(l.items, func(f report.Finding) bool { return f.Severity.IsBlocking() })
}

// formatAffectedCount returns the suffix of a message that describes the first of count similar errors.
func formatAffectedCount(count int) string {
	if count <= 1 {
		return ""
	}
	return fmt.Sprintf(" %d of its values are affected.", count)
}
