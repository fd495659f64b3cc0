package protection

import (
	"context"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/amendment"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/change"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// checkGateFiles reports changes to the tables and floor files of locked gates. It returns the
// set of such files that changed.
func (p *checker) checkGateFiles(ctx context.Context) (map[string]bool, error) {
	checked := map[string]bool{}
	for _, g := range p.Gates {
		if g.Kind == amendment.Locked {
			continue
		}
		for _, path := range change.ListFrozenFiles(g.Before, g.BaseSpec) {
			if !p.IsModified(path) {
				continue
			}
			checked[path] = true
			for _, member := range source.NewFileSet(path).SelectMembers(p.ChangedPaths) {
				checked[member] = true
			}
			allowed, err := p.isChangeAllowed(ctx, g, path)
			if err != nil {
				return nil, err
			}
			if allowed {
				continue
			}
			if handled, err := p.checkUpdate(ctx, g, path); err != nil {
				return nil, err
			} else if !handled {
				file := p.FindChangedFile(path)
				p.result.Add(g.NewFinding(report.DataFrozen, report.Error, file, "This file is frozen by `%s`, and the change %s it. Revert that. "+
					"To use other data, propose an amendment that changes the table's `sha256` or names another file.", g.Before.Name, p.DescribeOperation(file)))
			}
		}
	}
	return checked, nil
}

// isChangeAllowed reports whether the frozen file at path has its previous content, or the content that g pins.
func (p *checker) isChangeAllowed(ctx context.Context, g *change.Gate, path string) (bool, error) {
	var pin string
	if g.Kind == amendment.Flipped && g.HeadSpec != nil {
		pin = g.ListHeadPins()[path]
	} else if g.Kind != amendment.Flipped && g.BaseSpec != nil {
		pin = g.BaseSpec.Pins()[path]
	}
	if pin != "" {
		digest, err := p.Head.Files.Digest(ctx, path)
		if err != nil || digest.SHA256 != pin {
			return false, input.IgnoreError(err)
		}
		return true, p.RequireReadable(ctx, path)
	}
	return p.HasSameContent(ctx, path)
}
