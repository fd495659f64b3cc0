package gatekeeper

import (
	"context"
	"slices"
	"sync"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/table"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/change"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/revision"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/scoring"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/seal"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// QueryLedger is the part of the ledger that query budgets depend on. A check uses it only if a gate needs it.
type QueryLedger interface {
	ReadQueries(ctx context.Context) (*report.QueryLog, error)
	// IsProtected reports whether the ledger's branch rejects force-pushes and deletion.
	IsProtected(ctx context.Context) (bool, error)
}

// configureHoldouts sets what c may read and publish of hidden tables. Each read of the ledger is noted in result.
func configureHoldouts(ctx context.Context, c *change.Change, request Request, result *report.Report) (findings []report.Finding, err error) {
	c.Holdouts = change.Holdouts{Key: request.Key, Untrusted: request.Untrusted}
	// Whoever runs a local check has the data, until a merged gate shows that it is meant to be hidden.
	c.RestrictData = request.RestrictData || slices.ContainsFunc(c.Gates, func(g *change.Gate) bool {
		return g.BaseSpec != nil && slices.ContainsFunc(g.BaseSpec.ListFrozenFiles(), func(path string) bool { return !c.Base.Files.HasInput(path) })
	})
	if !request.Redact {
		return nil, nil
	}
	specs := c.ListAllSpecs()
	c.Sources.Secrecy = c.ComputeSecrecy()
	c.RestrictData = c.RestrictData || request.Data != nil || slices.ContainsFunc(specs, (*gate.Spec).HasSealedTable)
	if request.Ledger == nil {
		return nil, nil
	}
	c.Holdouts.ReadQueries = sync.OnceValues(func() (*report.QueryLog, error) {
		log, err := request.Ledger.ReadQueries(ctx)
		if err == nil {
			result.QueriesSeen, result.Untrusted = len(log.Queries), request.Untrusted
		}
		return log, err
	})
	if len(c.Base.Settings.Signers) == 0 && !slices.ContainsFunc(specs, func(spec *gate.Spec) bool { return c.Sources.HidesAny(spec.ListRefs("")) }) {
		return nil, nil
	}
	protected, err := request.Ledger.IsProtected(ctx)
	if c.Holdouts.LedgerUnprotected = !protected; protected || err != nil {
		return nil, err
	}
	finding := report.Finding{Code: report.LedgerUnprotected, Severity: report.Warning, Message: "No ruleset blocks force-pushes to and deletion of the branch `gatekeeper-audit`, " +
		"so anyone with write access could reset the query budgets or remove verdicts. Add that ruleset; `gatekeeper doctor` prints the command."}
	if slices.ContainsFunc(specs, func(spec *gate.Spec) bool { return spec.HasSealedTable() && !spec.Retired }) {
		finding.Severity = report.Error
	}
	return []report.Finding{finding}, nil
}

// ComputeDefaultBudget returns the default number of queries on rows, whose columns labels may have classes.
func ComputeDefaultBudget(rows *table.Table, labels []string) int {
	return scoring.ComputeDefaultBudget(rows, labels)
}

// Unseal returns the SHA-256 and the file key of the sealed table at path on the default
// branch. It returns an *input.RequestError while an active gate there reads that file or rows of it.
func Unseal(ctx context.Context, repo Repository, defaultTip, path string, key *seal.Key) (sha256, fileKey string, err error) {
	loader := revision.NewLoader(repo)
	files, err := loader.ListFiles(ctx, defaultTip)
	if err != nil {
		return "", "", err
	}
	ciphertext, err := source.ReadFile(ctx, files, path, source.MaxSealedBytes)
	if input.IgnoreError(err) != nil {
		return "", "", err
	} else if err != nil {
		return "", "", input.Rejectf("The default branch has no sealed file at %.200q.", path)
	}
	if fileKey, err = key.ExtractFileKey(ciphertext); err != nil {
		return "", "", input.Rejectf("%.200q cannot be unsealed: %v.", path, err)
	}
	_, gates, err := listGates(ctx, loader, files)
	if err != nil {
		return "", "", err
	}
	sources := source.Sources{Head: source.Layers{Git: files}, Key: key}
	for _, definition := range gates {
		spec := loader.DecodeLockedGate(definition)
		if spec == nil || definition.Retired {
			continue
		}
		for _, t := range spec.Tables {
			if t.Role != source.Frozen || t.Sealed == nil && files.HasInput(t.Path) {
				continue
			}
			if shares, err := sharesRows(ctx, sources, path, spec, t); err != nil {
				return "", "", err
			} else if shares {
				return "", "", input.Rejectf("The gate %.200q still reads %.200q, which is that file or may share rows with it. Retire the gate, or amend it to use new rows, first.", definition.Name, t.Path)
			}
		}
	}
	digest, err := files.Digest(ctx, path)
	return digest.SHA256, fileKey, err
}

// sharesRows reports whether t, a sealed or external table of spec, may have a row of the sealed file at path.
func sharesRows(ctx context.Context, sources source.Sources, path string, spec *gate.Spec, t *gate.Table) (bool, error) {
	if t.Sealed == nil {
		// The rows of a table in a data directory are unknown here, unless it discloses values anyway.
		return t.NewRef("", 0).Secrecy != source.Disclosed, nil
	}
	keys := spec.ListKeyColumns(t)
	var tables [2]*table.Table
	for i, tablePath := range []string{path, t.Path} {
		file, err := sources.Resolve(ctx, source.Ref{Path: tablePath, Sealed: true})
		if err == nil {
			tables[i], err = t.GetReadOptions().ReadTable(ctx, file.Files, file.Path, keys)
		}
		if err != nil || len(keys) == 0 {
			return true, input.IgnoreError(err)
		}
	}
	return table.SharesKeys(tables[0], tables[1], keys), nil
}
