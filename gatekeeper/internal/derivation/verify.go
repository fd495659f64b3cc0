// Package derivation recomputes each locked threshold from its noise floor, and each floor
// from its per-seed values.
package derivation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/contract"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/pyjson"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

const maxRules = 10_000

// Verify checks every derivation under the locks of document, which may be nil.
func Verify(ctx context.Context, document *contract.Document, files *source.Snapshot) (report.CheckCounts, []report.Finding, error) {
	var rules []derivationRule
	if document != nil {
		for _, gate := range document.Gates {
			rules = append(rules, listRules(gate)...)
		}
	}
	if len(rules) > maxRules {
		return report.CheckCounts{Checked: len(rules), Failed: len(rules)}, []report.Finding{{
			Code: report.ContractInvalid, Severity: report.Error, Path: document.Path, Line: rules[maxRules].line,
			Message: fmt.Sprintf("The contract exceeds the limit of %d derivations. Split it into several contracts.", maxRules),
		}}, nil
	}
	var findings []report.Finding
	err := visitFloors(ctx, rules, files, func(r derivationRule, floor report.Floor, err error) {
		if finding := r.verifyThreshold(floor, err); finding != nil {
			findings = append(findings, *finding)
		}
	})
	if err != nil {
		return report.CheckCounts{}, nil, err
	}
	return report.CheckCounts{Checked: len(rules), Failed: len(findings)}, findings, nil
}

// Bound names a bound of a scored gate.
type Bound struct{ Rule, Metric, Group string }

// LoadFloors returns the floor of each derived bound of a locked gate. It omits floors that are
// missing or invalid.
func LoadFloors(ctx context.Context, gate *contract.Gate, files *source.Snapshot) (map[Bound]report.Floor, error) {
	floors := map[Bound]report.Floor{}
	err := visitFloors(ctx, listRules(gate), files, func(r derivationRule, floor report.Floor, err error) {
		if err == nil {
			floors[Bound{r.block.parentKey, r.name, r.group}] = floor
		}
	})
	return floors, err
}

// visitFloors calls visit with each rule and its floor, or the error that prevents resolving it.
// Each file is read once, and only one is in memory at a time.
func visitFloors(ctx context.Context, rules []derivationRule, files *source.Snapshot, visit func(derivationRule, report.Floor, error)) error {
	byFile := map[string][]derivationRule{}
	for _, r := range rules {
		byFile[r.block.file] = append(byFile[r.block.file], r)
	}
	for _, r := range byFile[""] {
		visit(r, report.Floor{}, errors.New("`derivations` names no floor file; add `floor_run` or `anchor_run`"))
	}
	paths := listFloorPaths(rules)
	if len(paths) == 0 {
		return nil
	}
	if err := files.Prefetch(ctx, paths); err != nil {
		return err
	}
	for _, path := range paths {
		root, err := pyjson.LoadFile(ctx, files, path)
		if input.IgnoreError(err) != nil {
			return err
		}
		file := indexFloors(path, root)
		for _, r := range byFile[path] {
			if err != nil {
				visit(r, report.Floor{}, fmt.Errorf("its floor file %w", err))
				continue
			}
			floor, err := file.resolveFloor(r)
			visit(r, floor, err)
		}
	}
	return nil
}

// verifyThreshold returns a finding unless the threshold that r derives from floor equals the locked one.
func (r derivationRule) verifyThreshold(floor report.Floor, floorErr error) *report.Finding {
	finding := &report.Finding{Code: report.DerivationMismatch, Severity: report.Error, Gate: r.gate.Name, Path: r.gate.Path, Line: r.line}
	reportError := func(err error) *report.Finding {
		finding.Message = fmt.Sprintf("%s cannot be derived: %s.", r.formatName(), strings.TrimSuffix(err.Error(), "."))
		return finding
	}
	if r.node == nil {
		return reportError(errors.New("it must be a mapping from each threshold's name to its {key, k, rounding}"))
	}
	multipliers, err := r.parseMultipliers()
	if err != nil {
		return reportError(err)
	}
	digits, err := r.parseRounding()
	if err != nil {
		return reportError(err)
	}
	lockedValues, line, err := r.findThreshold(len(multipliers))
	if err = cmp.Or(err, floorErr); err != nil {
		return reportError(err)
	}
	derivedValues := make([]float64, len(multipliers))
	for i, k := range multipliers {
		derivedValues[i] = ComputeThreshold(floor, k, digits)
	}
	if limit, hasCap := r.node.Get("cap").Float(); hasCap && r.gate.Scored && slices.Max(derivedValues) > limit {
		return reportError(fmt.Errorf("its floor gives %s, which exceeds `cap: %v`, so the data is too noisy to gate it; remove that bound or group", formatNumbers(derivedValues), limit))
	}
	if slices.Equal(derivedValues, lockedValues) {
		return nil
	}
	finding.Line = line
	finding.Message = fmt.Sprintf("%s is %s, but round(%v + %s × %v, %d) from %s is %s. Make the threshold and its `k` agree; under a merged lock, that requires an amendment.",
		r.formatName(), formatNumbers(lockedValues), floor.Mean, formatNumbers(multipliers), floor.SD, digits, r.block.file, formatNumbers(derivedValues))
	return finding
}

func formatNumbers(values []float64) string {
	literals := make([]string, len(values))
	for i, value := range values {
		literals[i] = strconv.FormatFloat(value, 'g', -1, 64)
	}
	if len(literals) == 1 {
		return literals[0]
	}
	return "[" + strings.Join(literals, ", ") + "]"
}
