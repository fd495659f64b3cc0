package protection

import (
	"context"
	"fmt"
	"slices"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/settings"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// checkFrozenKeys checks the FILE#/key entries of the setting `frozen`.
func (p *checker) checkFrozenKeys(ctx context.Context) error {
	for _, key := range p.Head.Settings.Frozen.Keys() {
		if err := p.requireKey(ctx, key); err != nil {
			return err
		}
	}
	for _, key := range p.Base.Settings.Frozen.Keys() {
		if err := p.compareKey(ctx, key); err != nil {
			return err
		}
	}
	return nil
}

// loadKey returns the fingerprint and line of key in files. The fingerprint is empty if the key does not exist.
func (p *checker) loadKey(ctx context.Context, files *source.Snapshot, key settings.Key) (fingerprint string, line int, err error) {
	document, err := p.Loader.LoadDocument(ctx, files, key.Path)
	if document != nil {
		fingerprint, line, _ = document.ComputeFingerprint(key.Pointer)
	}
	return fingerprint, line, err
}

func (p *checker) compareKey(ctx context.Context, key settings.Key) error {
	baseFingerprint, _, err := p.loadKey(ctx, p.Base.Files, key)
	if err != nil || baseFingerprint == "" {
		return err
	}
	headFingerprint, line, err := p.loadKey(ctx, p.Head.Files, key)
	if err == nil && headFingerprint != baseFingerprint {
		p.result.Add(report.Finding{Code: report.EvidenceChanged, Severity: report.NeedsRatification, Path: key.Path, Line: line,
			Message: fmt.Sprintf("The key `%s` is frozen, and the change modifies it. Revert that, or ask a maintainer to ratify it.", key.Pointer)})
	}
	return err
}

// requireKey rejects a new entry for a key that does not exist, since it would protect nothing.
func (p *checker) requireKey(ctx context.Context, key settings.Key) error {
	fingerprint, _, err := p.loadKey(ctx, p.Head.Files, key)
	if err != nil || fingerprint != "" {
		return err
	}
	severity := report.Error
	if slices.Contains(p.Base.Settings.Frozen.Keys(), key) {
		severity = report.Warning
	}
	p.result.Add(report.Finding{Code: report.ContractInvalid, Severity: severity, Path: settings.Path,
		Message: fmt.Sprintf("`frozen` names the key `%s` of %s, which does not exist. Correct the entry.", key.Pointer, key.Path)})
	return nil
}
