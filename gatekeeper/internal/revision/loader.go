package revision

import (
	"context"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/parallel"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/contract"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/scoring"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/settings"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/strictjson"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// Loader loads revisions of one repository and caches what it parses. It is not safe for concurrent use.
type Loader struct {
	Repository Repository
	// Store is Repository with a digest cache that all snapshots share.
	Store source.Store

	// lastFiles is the listing of lastRevision, which is usually the base of the next check in a replay.
	lastFiles    *source.Snapshot
	lastRevision string
	documents    Cache[Blob, *contract.Document]
	specs        Cache[*contract.Gate, decodedGate]
	runFiles     map[runFileKey]*scoring.RunFile
}

// Blob identifies one version of a file.
type Blob struct{ Path, ID string }

type runFileKey struct {
	Blob
	keys scoring.RunKeys
}

type decodedGate struct {
	spec     *gate.Spec
	problems []strictjson.Problem
}

// Revision is the files and settings of a commit or a merged tree.
type Revision struct {
	Files    *source.Snapshot
	Settings *settings.Settings
	// SettingsErrors is not empty if the settings file is invalid. Settings then has the defaults.
	SettingsErrors []report.Finding
}

// NewLoader returns a Loader for repo.
func NewLoader(repo Repository) *Loader {
	return &Loader{Repository: repo, Store: source.NewSharedStore(repo), runFiles: map[runFileKey]*scoring.RunFile{}}
}

// RotateCaches evicts the contracts that the last check did not use.
func (l *Loader) RotateCaches() {
	l.documents.Rotate()
	l.specs.Rotate()
}

// ListFiles returns the files of revision. The empty revision has none.
func (l *Loader) ListFiles(ctx context.Context, revision string) (*source.Snapshot, error) {
	if revision == "" {
		return source.New(l.Store, nil), nil
	}
	return source.Load(ctx, l.Store, revision)
}

// LoadSettings returns files together with the settings that they contain.
func (l *Loader) LoadSettings(ctx context.Context, files *source.Snapshot) (*Revision, error) {
	loadedRevision := &Revision{Files: files, Settings: settings.Default()}
	document, err := l.LoadDocument(ctx, files, settings.Path)
	if document != nil {
		loadedRevision.Settings, loadedRevision.SettingsErrors = settings.Decode(document)
	}
	return loadedRevision, err
}

// LoadDocument parses the YAML file at path. It returns nil if the file does not exist.
func (l *Loader) LoadDocument(ctx context.Context, files *source.Snapshot, path string) (*contract.Document, error) {
	if !files.Has(path) {
		return nil, nil
	}
	return l.documents.GetOrCompute(Blob{path, files.ID(path)}, func() (*contract.Document, error) { return parseDocument(ctx, files, path) })
}

func parseDocument(ctx context.Context, files *source.Snapshot, path string) (*contract.Document, error) {
	content, err := source.ReadFile(ctx, files, path, contract.MaxBytes)
	if invalid, ok := input.AsError(err); ok {
		return &contract.Document{Path: path, Diagnostics: []contract.Diagnostic{{Identity: "unreadable", Message: invalid.Error()}}}, nil
	}
	if err != nil {
		return nil, err
	}
	return contract.Parse(path, content), nil
}

// ParseVersions parses the file at path in each of versions, in parallel, without adding to
// the cache. Each snapshot must contain the file.
func (l *Loader) ParseVersions(ctx context.Context, versions []*source.Snapshot, path string) ([]*contract.Document, error) {
	documents := make([]*contract.Document, len(versions))
	for i, files := range versions {
		documents[i], _ = l.documents.Get(Blob{path, files.ID(path)})
	}
	return documents, parallel.ForEach(ctx, len(versions), func(i int) (err error) {
		if documents[i] == nil {
			documents[i], err = parseDocument(ctx, versions[i], path)
		}
		return err
	})
}

// DecodeGate returns the spec of g. The spec is nil if g is nil, is not scored, or has problems.
func (l *Loader) DecodeGate(g *contract.Gate) (*gate.Spec, []strictjson.Problem) {
	if g == nil {
		return nil, nil
	}
	decoded, ok := l.specs.Get(g)
	if !ok {
		decoded = decodeGate(g)
		l.specs.Put(g, decoded)
	}
	return decoded.spec, decoded.problems
}

func decodeGate(g *contract.Gate) (decoded decodedGate) {
	if g.Scored {
		decoded.spec, decoded.problems = gate.Decode(g.JSON())
	}
	return decoded
}

// PreloadGates decodes the gates of document in parallel, and caches them for DecodeGate.
func (l *Loader) PreloadGates(ctx context.Context, document *contract.Document) error {
	if document == nil {
		return nil
	}
	gates := slices.DeleteFunc(slices.Clone(document.Gates), func(g *contract.Gate) bool {
		_, cached := l.specs.Get(g)
		return cached
	})
	specs, err := parallel.Map(ctx, gates, func(g *contract.Gate) (decodedGate, error) { return decodeGate(g), nil })
	if err != nil {
		return err
	}
	for i, g := range gates {
		l.specs.Put(g, specs[i])
	}
	return nil
}

// DecodeLockedGate returns the spec of g, or nil unless g is locked, scored and valid.
func (l *Loader) DecodeLockedGate(g *contract.Gate) *gate.Spec {
	if g == nil || !g.Locked {
		return nil
	}
	spec, _ := l.DecodeGate(g)
	return spec
}

// LoadRunMetadata returns the keys of a run file other than its claims. For an invalid file
// they are empty; scoring the run reports the error.
func (l *Loader) LoadRunMetadata(ctx context.Context, files *source.Snapshot, spec *gate.Spec, path string) (*scoring.RunFile, error) {
	key := runFileKey{Blob{path, files.ID(path)}, scoring.NewRunKeys(spec)}
	if file, ok := l.runFiles[key]; ok {
		return file, nil
	}
	file, err := scoring.ReadRun(ctx, files, spec, path)
	if _, invalid := input.AsError(err); invalid {
		file = &scoring.RunFile{}
	} else if err != nil {
		return nil, err
	}
	// The claims are not cached, because they may be large.
	l.runFiles[key] = &scoring.RunFile{Commit: file.Commit, Supersedes: file.Supersedes, Selected: file.Selected, Registered: file.Registered}
	return l.runFiles[key], nil
}
