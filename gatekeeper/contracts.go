package gatekeeper

import (
	"bytes"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/amendment"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/change"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/contract"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/history"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/revision"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/settings"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

const maxContracts = 200

// loadGates compares each contract of c with the base's, and sets c.Contracts and c.Gates.
func loadGates(ctx context.Context, c *change.Change, histories *history.Reader) (result change.Result, err error) {
	paths := slices.Concat(c.Base.Settings.Contracts.ListMatches(c.Base.Files), c.Base.Settings.Contracts.ListMatches(c.Head.Files), c.Head.Settings.Contracts.ListMatches(c.Head.Files))
	slices.Sort(paths)
	paths = slices.Compact(paths)
	if result.Findings, err = checkContractLimits(ctx, c, paths); err != nil || result.Findings != nil {
		return result, err
	}
	c.Contracts = paths
	if len(paths) == 0 {
		result.Add(report.Finding{Code: report.ContractInvalid, Severity: report.Error, Path: settings.Default().Contracts[0],
			Message: "There is no contract before or after this change. Run `gatekeeper init` to write one, or list yours under `contracts` in " + settings.Path + "."})
	}
	for _, glob := range c.Head.Settings.Contracts[1:] {
		if !strings.HasPrefix(glob, "!") && len(settings.Globs{glob}.ListMatches(c.Head.Files)) == 0 {
			result.Add(report.Finding{Code: report.ContractInvalid, Severity: report.Error, Path: settings.Path,
				Message: fmt.Sprintf("`%s` in `contracts` matches no file, so it enforces nothing. Correct it, or add the file.", glob)})
		}
	}
	for _, path := range paths {
		if err := compareContract(ctx, c, path, &result); err != nil {
			return result, err
		}
	}
	for _, g := range c.Gates {
		if err := inheritCheckedSteps(ctx, c, histories, g, &result); err != nil {
			return result, err
		}
		if err := excludeMovedRuns(ctx, c, histories, g); err != nil {
			return result, err
		}
		if g.Before != nil && !g.IsLockedOrFlipped() {
			result.Locks.RecordResult(g.Kind != amendment.Invalid)
		}
	}
	return result, nil
}

// excludeMovedRuns removes from g.AddedRuns each merged run that the change moves with the same bytes.
func excludeMovedRuns(ctx context.Context, c *change.Change, histories *history.Reader, g *change.Gate) error {
	isRemovedRun := func(path string) bool { return !c.Head.Files.Has(path) && change.IsRun(g.BaseSpec, path) }
	if len(g.AddedRuns) == 0 || g.IsLockedOrFlipped() || !slices.ContainsFunc(c.ChangedPaths, isRemovedRun) {
		return nil
	}
	h, err := histories.Read(ctx, g)
	if err != nil {
		return err
	}
	for _, run := range h.Runs {
		if run.CurrentPath == "" || c.Head.Files.Has(run.CurrentPath) {
			continue
		}
		if i := slices.IndexFunc(g.AddedRuns, func(path string) bool {
			return change.IsMove(run.Version.Spec, run.CurrentPath, path, c.Base.Files.InputID, c.Head.Files.InputID)
		}); i >= 0 {
			g.AddedRuns = slices.Delete(g.AddedRuns, i, i+1)
		}
	}
	return nil
}

// checkUnlistedContracts reports a file with the default contract's name that has a locked gate and is not in `contracts`.
func checkUnlistedContracts(ctx context.Context, c *change.Change) (result change.Result, err error) {
	globs := c.Head.Settings.Contracts
	paths := slices.DeleteFunc(settings.Globs{"**/gates.yaml", "**/gates.yml"}.ListMatches(c.Head.Files), func(path string) bool {
		// A file that an exception excludes is left out on purpose.
		return slices.Contains(c.Contracts, path) || !append(settings.Globs{"**"}, globs...).Match(path)
	})
	if findings, err := checkContractLimits(ctx, c, paths); err != nil || findings != nil {
		result.Add(report.Finding{Code: report.ContractInvalid, Severity: report.Error, Path: paths[0], Message: fmt.Sprintf(
			"There are too many unlisted contracts to read (%d). List them under `contracts` in %s, or exclude them there with a glob that starts with `!`.", len(paths), settings.Path)}.AddedIn(report.Revision1))
		return result, err
	}
	for _, path := range paths {
		document, err := c.Loader.LoadDocument(ctx, c.Head.Files, path)
		if err != nil {
			return result, err
		}
		if i := slices.IndexFunc(document.Gates, func(g *contract.Gate) bool { return g.Locked }); i >= 0 {
			result.Add(report.Finding{Code: report.ContractInvalid, Severity: report.Error, Path: path, Line: document.Gates[i].Line, Message: fmt.Sprintf(
				"`%s` is locked, but this file is not a contract, so nothing enforces it. Add %q to `contracts` in %s, and set `working_directory` "+
					"if its paths start in its own directory. If it is only a sample, add %q instead.", document.Gates[i].Name, path, settings.Path, "!"+path)}.AddedIn(report.Revision1))
		}
	}
	return result, nil
}

// checkContractLimits limits the number of contracts, and their total size to that of a single one.
func checkContractLimits(ctx context.Context, c *change.Change, paths []string) ([]report.Finding, error) {
	var totalBytes int64
	if len(paths) > 1 && len(paths) <= maxContracts {
		if err := errors.Join(c.Base.Files.Prefetch(ctx, paths), c.Head.Files.Prefetch(ctx, paths)); err != nil {
			return nil, err
		}
		for _, path := range paths {
			if file, size, err := c.Head.Files.Open(ctx, path); err == nil {
				totalBytes += size
				file.Close()
			} else if input.IgnoreError(err) != nil {
				return nil, err
			}
		}
	}
	if len(paths) <= maxContracts && totalBytes <= contract.MaxBytes {
		return nil, nil
	}
	return []report.Finding{{Code: report.ContractInvalid, Severity: report.Error, Path: settings.Path, Message: fmt.Sprintf(
		"The files that `contracts` matches exceed the limit of %d files or %d MB in total. List only those that contain gates.", maxContracts, contract.MaxBytes>>20)}}, nil
}

func compareContract(ctx context.Context, c *change.Change, path string, result *change.Result) error {
	baseDocument, err := c.Loader.LoadDocument(ctx, c.Base.Files, path)
	if err != nil {
		return err
	}
	headDocument, err := c.Loader.LoadDocument(ctx, c.Head.Files, path)
	if err != nil {
		return err
	}
	if err := c.Loader.PreloadGates(ctx, headDocument); err != nil {
		return err
	}
	transitions, findings := amendment.Compare(baseDocument, headDocument)
	result.Add(amendment.CompareUnlocked(baseDocument, headDocument)...)
	listedOnBase := c.Base.Settings.Contracts.Match(path)
	var flippedFiles []string
	for _, transition := range transitions {
		g := &change.Gate{Transition: transition, BaseSpec: c.Loader.DecodeLockedGate(transition.Before), HeadSpec: c.Loader.DecodeLockedGate(transition.After)}
		if g.BaseSpec != nil && g.HeadSpec != nil && bytes.Equal(g.Before.JSON(), g.After.JSON()) {
			// The base's spec is the one in force, whatever else changes in the file.
			g.HeadSpec = g.BaseSpec
		}
		if !listedOnBase && g.Kind != amendment.Invalid {
			// The file was not a contract on the base, so the lock takes effect with this change.
			g.Kind, g.BaseSpec = amendment.Locked, nil
		}
		g.AddedRuns = c.ListAddedRuns(g.BaseSpec, g.HeadSpec)
		c.Gates = append(c.Gates, g)
		if g.Kind == amendment.Flipped {
			flippedFiles = append(flippedFiles, change.ListFrozenFiles(g.After, g.HeadSpec)...)
		}
	}
	for _, finding := range findings {
		if finding.Severity == report.NeedsRatification {
			finding.Subject = c.ComputeSubject(finding, change.ListBlobIDs(c.Head.Files, flippedFiles)...)
		}
		result.Add(finding)
	}
	if headDocument != nil {
		for _, g := range headDocument.Gates {
			result.Gates = append(result.Gates, report.Gate{Name: g.Name, Path: g.Path, Line: g.Line, Status: getGateStatus(c.Loader, g)})
			result.Add(validateGate(c, change.FindGate(baseDocument, g.Pointer), g)...)
		}
	}
	return nil
}

func getGateStatus(loader *revision.Loader, g *contract.Gate) report.GateStatus {
	switch {
	case !g.Locked:
		return report.Draft
	case g.Retired:
		return report.Retired
	case loader.DecodeLockedGate(g) != nil:
		return report.Scored
	default:
		return report.Locked
	}
}

// validateGate reports the decoding errors of headGate. An error that baseGate also has is a
// warning, unless it prevents the gate from evaluating something in this change.
func validateGate(c *change.Change, baseGate, headGate *contract.Gate) (findings []report.Finding) {
	_, problems := c.Loader.DecodeGate(headGate)
	if len(problems) == 0 {
		return nil
	}
	_, baseProblems := c.Loader.DecodeGate(baseGate)
	canDowngrade := baseGate != nil && (!headGate.Locked || baseGate.Locked && !needsEvaluation(c, baseGate, headGate))
	for _, problem := range problems {
		severity, message, existing := report.Error, problem.Message, slices.Contains(baseProblems, problem)
		if existing && canDowngrade {
			severity = report.Warning
		}
		if existing && baseGate.Locked {
			message += " The gate is locked, so that needs an amendment: propose one in a separate pull request."
		}
		findings = append(findings, report.Finding{Code: report.ContractInvalid, Severity: severity, Gate: headGate.Name, Path: headGate.Path,
			Line: headGate.FindLine(problem.Pointer), Message: message, Since: problem.Since})
	}
	return findings
}

// needsEvaluation reports whether a locked gate that does not decode would have to evaluate c.
func needsEvaluation(c *change.Change, baseGate, headGate *contract.Gate) bool {
	var keys struct {
		Runs    jsontext.Value `json:"runs"`
		Tables  jsontext.Value `json:"tables"`
		Metrics jsontext.Value `json:"metrics"`
		Rules   jsontext.Value `json:"rules"`
	}
	if json.Unmarshal(headGate.JSON(), &keys) != nil {
		return true
	}
	var partialSpec gate.Spec
	if json.Unmarshal(keys.Runs, &partialSpec.Runs) == nil && partialSpec.Runs != "" {
		partialSpec.Runs = path.Join(headGate.WorkingDirectory(), partialSpec.Runs)
		return len(c.ListAddedRuns(&partialSpec)) > 0
	}
	// A mapping with only `metrics` or only `rules`, or with free text there, was written for another tool.
	usesSchema := keys.Runs != nil || keys.Tables != nil || keys.Metrics.Kind() == '{' && keys.Rules != nil
	// A change that only proposes the gate's correction must be able to merge.
	onlyProposes := baseGate.Proposal == nil && headGate.Proposal != nil && slices.Equal(c.ChangedPaths, []string{headGate.Path})
	return usesSchema && !headGate.Retired && !onlyProposes
}
