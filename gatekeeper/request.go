package gatekeeper

import (
	"context"

	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// Request identifies a change, and the inputs from outside git.
type Request struct {
	// Base and Head are commit IDs. Base is empty in a repository with no commits.
	Base, Head string
	// WorkingTree, if set, is a child of Head that contains the uncommitted files. It is evaluated instead of Head.
	WorkingTree string
	// Data has the tables that are not in git, and BaseData has the base revision's versions of them.
	Data, BaseData *source.Directory
	// Artifact and BaseArtifact have the tables that a workflow produced for the head and for the base.
	// They cannot shadow files in Data and BaseData, and a merged run never reads them.
	Artifact, BaseArtifact *source.Directory
	// ArtifactBase is the commit into which the head was merged to generate Artifact, if that is older than Base.
	ArtifactBase string
	// Regenerated has the files that RerunSeeds compares with the committed ones.
	Regenerated   *source.Directory
	Ratifications []report.Ratification
	// AssumeRatified previews the verdict as it would be after ratification.
	AssumeRatified bool
	// RestrictData is set if the author of the change may not see Data. Gates defined by the change
	// then read it only after ratification.
	RestrictData bool
	// Redact is set if the report will be published. It then has only a verdict about each hidden table.
	Redact bool
	// Ledger, with Redact, enforces the query budgets: only the queries that it records are answered.
	Ledger QueryLedger
	// Untrusted is set if the author has no write access. With Ledger, any scoring on restricted data is then a query.
	Untrusted bool
	// Key decrypts sealed tables.
	Key source.Decrypter
	// DefaultTip is the tip of the default branch, if the base is another branch. Only the gates
	// that are in force there read restricted data, and its commits count as checked.
	DefaultTip string
	// ResolveBranch returns the tip of a branch in the base's setting `protected_branches`, or ""
	// if it does not exist. A replay leaves it nil, and sets ProtectedTips to those of the report.
	ResolveBranch func(ctx context.Context, name string) (string, error)
	ProtectedTips []string
	// OnlyGates, if it is not empty, names the only gates whose runs are admitted and scored.
	OnlyGates []string
	// Merged is set if Head has already landed on the base branch, as in an audit.
	Merged bool
	// Shards, if it is not nil, has the outputs of ComputeShard by file name. The change's runs
	// take their values from them, so they must be trusted.
	Shards   map[string][]byte
	Progress func(done, total int)
}
