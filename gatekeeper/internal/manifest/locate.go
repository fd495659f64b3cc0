package manifest

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// ResolveFunc resolves a path from the root that the document at documentPath pins.
type ResolveFunc func(ctx context.Context, documentPath, path string) (source.File, error)

// NewResolveFunc returns a ResolveFunc that treats every pinned file as frozen.
func NewResolveFunc(resolver source.Resolver) ResolveFunc {
	return func(ctx context.Context, _, path string) (source.File, error) {
		return resolver.Resolve(ctx, source.Ref{Path: path})
	}
}

// listInterpretations returns the paths that rawPath may mean in document, each relative to the document and then to the root.
func listInterpretations(document, rawPath string) (pairs [][2]string) {
	for _, variant := range slices.Compact([]string{rawPath, strings.ReplaceAll(rawPath, `\`, "/")}) {
		if path.IsAbs(variant) {
			break
		}
		pairs = append(pairs, [2]string{path.Join(path.Dir(document), variant), path.Clean(variant)})
	}
	return pairs
}

// LocateFile returns the file that rawPath means in document, regardless of its digest, or a zero
// File. Git takes precedence over a data directory, and that over an artifact, under any interpretation.
func LocateFile(ctx context.Context, files *source.Snapshot, resolve ResolveFunc, document, rawPath string) (source.File, error) {
	var artifact source.File
	for _, pair := range listInterpretations(document, rawPath) {
		if i := slices.IndexFunc(pair[:], files.Has); i >= 0 {
			return resolve(ctx, document, pair[i])
		}
		// Outside git, a path is more often relative to the root.
		for _, candidate := range slices.Backward(pair[:]) {
			switch file, err := resolve(ctx, document, candidate); {
			case errors.Is(err, source.ErrNotFound):
			case file.Origin == source.Artifact:
				artifact = cmp.Or(artifact, file)
			default:
				return file, err
			}
		}
	}
	return artifact, nil
}

// locateFiles sets the file of each pin, and removes the pins of restricted files.
func locateFiles(ctx context.Context, files *source.Snapshot, resolve ResolveFunc, documentChecks []documentCheck) error {
	for i, d := range documentChecks {
		allowedPinChecks := d.checks[:0]
		for _, c := range d.checks {
			var err error
			if c.syntaxProblem == "" {
				c.file, err = LocateFile(ctx, files, resolve, d.Path, c.path)
			}
			if errors.Is(err, source.ErrRestricted) {
				documentChecks[i].RequiresPins = false
				continue
			} else if err != nil {
				return err
			}
			allowedPinChecks = append(allowedPinChecks, c)
		}
		documentChecks[i].checks = allowedPinChecks
	}
	return nil
}

// ListPinnedFiles returns the existing files that documents pin, without reading them.
func ListPinnedFiles(ctx context.Context, files *source.Snapshot, resolve ResolveFunc, documents []Document) (pinned []source.File, err error) {
	documentChecks, err := readDocuments(ctx, files, documents)
	if err == nil {
		err = locateFiles(ctx, files, resolve, documentChecks)
	}
	for _, d := range documentChecks {
		for _, c := range d.checks {
			if c.file.Files != nil {
				pinned = append(pinned, c.file)
			}
		}
	}
	return pinned, err
}

// ReadPins returns the SHA-256 that the run file document, in files, records for each of paths.
// A pin that could also mean another file in tree, relative to the document, means that file.
func ReadPins(ctx context.Context, files *source.Snapshot, document Document, paths []string, tree *source.Snapshot) (map[string]string, error) {
	documentChecks, err := readDocuments(ctx, files, []Document{document})
	if err != nil {
		return nil, err
	}
	digests := map[string]string{}
	for _, c := range documentChecks[0].checks {
		for _, pair := range listInterpretations(document.Path, c.path) {
			i := slices.IndexFunc(pair[:], func(path string) bool { return tree.Has(path) || slices.Contains(paths, path) })
			if i >= 0 && c.syntaxProblem == "" && slices.Contains(paths, pair[i]) {
				digests[pair[i]] = c.sha256
			}
		}
	}
	return digests, nil
}
