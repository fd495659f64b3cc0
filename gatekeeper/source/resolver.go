package source

import (
	"context"
	"errors"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/input"
)

// Role says who controls a file. It is assigned when the gate is decoded.
type Role int

// The roles. The zero value allows the fewest origins.
const (
	// Frozen files are fixed by a lock or a pin.
	Frozen Role = iota
	// Candidate files are provided by the change.
	Candidate
	// Baseline files are read from the base revision.
	Baseline
)

// Origin says where a file was read from. The values appear in reports.
type Origin string

// The origins. A file from a data directory is restricted.
const (
	Git           Origin = "git"
	DataDirectory Origin = "data_directory"
	Sealed        Origin = "sealed"
	Artifact      Origin = "artifact"
	Regenerated   Origin = "regenerated"
)

// The sentinels in a Resolver's errors, each of which is an input.Error.
var (
	// ErrNotFound means that every allowed origin was available and none has the file.
	ErrNotFound = errors.New("file not found")
	// ErrUnavailable means that an origin that may have the file was not provided.
	ErrUnavailable = errors.New("origin unavailable")
	// ErrRestricted means that the file is in a data directory that these rules may not read.
	ErrRestricted = errors.New("file is restricted")
	// ErrSealed means that no available key decrypts the file. It occurs when the file is opened.
	ErrSealed = errors.New("file is sealed")
)

// Ref identifies an input file.
type Ref struct {
	Path string
	Role Role
	// AllowsSet is set if Path may denote a FileSet.
	AllowsSet bool
	// Pinned is set if the gate has a `sha256` for the file, which the caller verifies.
	Pinned bool
	// Diagnostic is set if the file is read for a seed that the gate does not list.
	Diagnostic bool
	// Sealed is set if the file is encrypted. Secrecy is the level that the reading gate sets.
	Sealed  bool
	Secrecy Secrecy
}

// File is a resolved input. Its content is at Path in Files: one file, or the result of ListMembers.
type File struct {
	Files  Files
	Path   string
	Origin Origin
}

// Digest hashes the file, at most once.
func (f File) Digest(ctx context.Context) (Digest, error) { return f.Files.Digest(ctx, f.Path) }

// Resolver is the only way to open an input file. Its errors wrap the sentinels above.
type Resolver interface {
	// Resolve returns ErrNotFound only if every allowed origin was available and does not have
	// ref.Path. Otherwise it returns ErrUnavailable or ErrRestricted.
	Resolve(ctx context.Context, ref Ref) (File, error)
}

// Layers is the origins of one revision, in order of precedence. Any may be nil.
type Layers struct {
	Git            *Snapshot
	Data, Artifact *Directory
}

// Sources is a Resolver over the origins of a change.
type Sources struct {
	Head, Base Layers
	// Regenerated, if it is not nil, shadows the head's candidates.
	Regenerated *Directory
	// Policy authorizes each read from a data directory or an artifact. nil means Unratified.
	Policy Policy
	// Secrecy overrides Ref.Secrecy by path. If it is nil, the results are not published, so nothing readable is hidden.
	Secrecy map[string]Secrecy
	// Key decrypts sealed files. It is set only for a gate that may read them.
	Key Decrypter
}

func (s Sources) getLayers(ref Ref) Layers {
	if ref.Role == Baseline {
		return s.Base
	}
	return s.Head
}

// Resolve implements Resolver. A frozen file is never read from an artifact. All members of a
// FileSet come from the first origin that has any.
func (s Sources) Resolve(ctx context.Context, ref Ref) (File, error) {
	layers := s.getLayers(ref)
	if s.Policy == nil {
		s.Policy = Unratified
	}
	switch {
	case ref.Diagnostic && s.IsHidden(ref):
		return File{}, &input.Error{Path: ref.Path, Err: ErrRestricted, Problem: "the file is hidden, so no diagnostic seed may read it."}
	case ref.Sealed && layers.Git.Has(ref.Path):
		return File{sealedFiles{layers.Git, s.Key}, ref.Path, Sealed}, nil
	case ref.Sealed:
		return File{}, &input.Error{Path: ref.Path, Err: ErrNotFound, Problem: "the sealed file is missing. Commit the file that `gatekeeper seal` wrote."}
	case ref.Role == Candidate && ref.isIn(s.Regenerated):
		return File{s.Regenerated, ref.Path, Regenerated}, nil
	case ref.isIn(layers.Git):
		return File{layers.Git, ref.Path, Git}, nil
	case ref.Role == Candidate && !ref.AllowsSet && IsPattern(ref.Path):
		return File{}, &input.Error{Path: ref.Path, Err: ErrNotFound, Problem: "the file is not in git, and the name of the run's directory contains * or {name}. Rename that directory."}
	}
	return s.resolveExternal(ctx, ref, layers)
}

func (s Sources) resolveExternal(ctx context.Context, ref Ref, layers Layers) (File, error) {
	file := File{layers.Data, ref.Path, DataDirectory}
	if ref.AllowsSet && layers.Data != nil && IsPattern(ref.Path) {
		// Whether a pattern has a match would reveal the names of restricted files.
		if err := s.Policy(ctx, ref, file); errors.Is(err, ErrRestricted) {
			return File{}, err
		}
	}
	switch {
	case ref.isIn(layers.Data):
		file.Files = layers.Data.selectDirectory(ref.Path)
	case ref.Role != Frozen && ref.isIn(layers.Artifact):
		file = File{layers.Artifact.selectDirectory(ref.Path), ref.Path, Artifact}
	default:
		return File{}, s.explainMissing(ref)
	}
	if err := s.Policy(ctx, ref, file); err != nil {
		return File{}, err
	}
	// A run chooses its directory, and with it what a {run} pattern matches.
	if ref.Role != Frozen && file.Origin == DataDirectory && !file.Files.Has(ref.Path) && s.overlapsFrozenTable(file, Disclosed) {
		return File{}, input.Errorf(ref.Path, "the path includes a frozen table in the data directory, but is not frozen itself. Move the run, or narrow the table's path.")
	}
	return file, nil
}

// IsRestricted reports whether the policy denies one of refs with ErrRestricted.
func (s Sources) IsRestricted(ctx context.Context, refs []Ref) bool {
	return slices.ContainsFunc(refs, func(ref Ref) bool {
		_, err := s.Resolve(ctx, ref)
		return errors.Is(err, ErrRestricted)
	})
}

// explainMissing returns the error for a file that no allowed origin has.
func (s Sources) explainMissing(ref Ref) error {
	newError := func(sentinel error, problem string) error {
		return &input.Error{Path: ref.Path, Problem: problem, Err: sentinel}
	}
	switch {
	case ref.Role == Baseline && s.Base.Data == nil && ref.isIn(s.Head.Data):
		return newError(ErrUnavailable, "the file is in the data directory, and the gate compares it with the base revision's copy. "+
			"Pass the directory that has that copy with --base-data (in the Action, base-data).")
	case ref.Role == Baseline && s.Base.Artifact == nil && s.Head.Artifact != nil:
		return newError(ErrUnavailable, "the gate reads the base revision's copy of the file, and the data workflow has no artifact for the base. Run it on the base branch (locally, pass --base-data).")
	case ref.Role == Frozen && ref.isIn(s.Head.Artifact):
		return newError(ErrNotFound, "the file is frozen, so it is never read from an artifact. Pass the directory that has it with --data (in the Action, data).")
	case ref.AllowsSet && IsPattern(ref.Path):
		return newError(ErrNotFound, "no file matches the pattern, and the gate reads it. Commit the files, or pass the directory that has them with --data.")
	case ref.Role == Frozen && ref.Pinned:
		return newError(ErrNotFound, "the file is neither in git nor in a data directory, and the gate reads it. Pass the directory that has it with --data (in the Action, data).")
	}
	return newError(ErrNotFound, "the file is missing, and the gate reads it. Commit it, or pass the directory that has it with --data.")
}
