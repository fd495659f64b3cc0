package history

import (
	"context"
	"slices"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/change"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/contract"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/revision"
)

type checkedCommitsKey struct{}

// listCheckedCommits returns the commits of the change that are already on a protected branch,
// parents first. The last one is on that branch's first-parent chain.
func (r *Reader) listCheckedCommits(ctx context.Context) ([]revision.Commit, error) {
	return r.memo.Get(checkedCommitsKey{}, func() (longest []revision.Commit, err error) {
		c := r.change
		for _, tip := range append(slices.Clip(c.ProtectedTips), c.DefaultTip) {
			if tip == "" || c.BaseCommit == "" {
				continue
			}
			commits, err := r.listCommits(ctx, c.BaseCommit, c.HeadCommit)
			if err != nil {
				return nil, err
			}
			log, err := r.loader.Repository.Log(ctx, c.BaseCommit+".."+tip, nil)
			if err != nil {
				return nil, err
			}
			inChange := newGraph(commits)
			for _, commit := range slices.Backward(log) {
				if _, ok := inChange[commit.ID]; !ok {
					continue
				}
				inChange.extractChain(commit.ID)
				checked := slices.DeleteFunc(slices.Clone(commits), func(commit revision.Commit) bool { return inChange[commit.ID].ID != "" })
				if len(checked) > len(longest) {
					longest = checked
				}
				break
			}
		}
		return longest, nil
	})
}

// Inheritance is the part of a change to one gate that was checked on a protected branch.
type Inheritance struct {
	// Contract is a version of the gate's contract that has the gate as that branch left it.
	Contract *contract.Document
	// Loosened is set if that branch loosened the base's version of the gate.
	Loosened bool
	Runs     []*Run
}

// ReadInheritance returns nil unless the change brings valid steps of g from a protected branch.
func (r *Reader) ReadInheritance(ctx context.Context, g *change.Gate) (*Inheritance, error) {
	if commits, err := r.listCheckedCommits(ctx); err != nil || len(commits) == 0 {
		return nil, err
	}
	reader, err := r.loadGate(ctx, gateID{g.Latest().Path, g.Latest().Pointer}, nil)
	if err != nil {
		return nil, err
	}
	base, checkedBuilder := reader.base, reader.checked
	if checkedBuilder.state.getActiveLock() == nil || checkedBuilder.state.equals(base.state) {
		return nil, nil
	}
	documents, err := r.parseContracts(ctx, reader.id.path, checkedBuilder.state.lock.blob)
	if err != nil {
		return nil, err
	}
	inheritance := &Inheritance{Contract: documents[0]}
	if count := len(base.history.Versions); count > 0 {
		inheritance.Loosened = slices.ContainsFunc(checkedBuilder.history.Versions[count:], func(version *Version) bool { return version.loosened })
	}
	for _, run := range checkedBuilder.history.Runs {
		if run.Inherited {
			inheritance.Runs = append(inheritance.Runs, run)
		}
	}
	return inheritance, nil
}
