package source_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source/sourcetest"
)

func newDirectory(t *testing.T, contentByPath map[string]string) *source.Directory {
	t.Helper()
	root := t.TempDir()
	for path, content := range contentByPath {
		if err := os.WriteFile(filepath.Join(root, path), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	directory, err := source.OpenDirectory(root)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { directory.Close() })
	return directory
}

// describeResolution returns the origin of ref, or the sentinel of its error.
func describeResolution(t *testing.T, resolver source.Resolver, ref source.Ref) any {
	file, err := resolver.Resolve(t.Context(), ref)
	if invalid, ok := input.AsError(err); ok {
		return invalid.Err
	}
	return file.Origin
}

func TestPolicyTable(t *testing.T) {
	layers := source.Layers{
		Git:      sourcetest.NewSnapshot(map[string]string{"git": "1"}),
		Data:     newDirectory(t, map[string]string{"git": "2", "listed": "abc", "replaced": "other", "unlisted": "3", "reserved": "4"}),
		Artifact: newDirectory(t, map[string]string{"git": "5", "listed": "6", "unlisted": "7", "artifact": "8"}),
	}
	gatePolicy := source.NewGatePolicy([]string{"listed", "replaced", "reserved"}, []string{"reserved"})
	policies := []source.Policy{source.Local, gatePolicy, source.Unratified, nil, source.NewMergedPolicy(gatePolicy, map[string]string{"listed": abc, "replaced": abc})}
	git, data, artifact := source.Git, source.DataDirectory, source.Artifact
	restricted, notFound, unavailable := source.ErrRestricted, source.ErrNotFound, source.ErrUnavailable
	for _, c := range []struct {
		ref source.Ref
		// expected has one result for each of policies.
		expected []any
	}{
		{source.Ref{Path: "git"}, []any{git, git, git, git, git}},
		{source.Ref{Path: "git", Role: source.Candidate}, []any{git, git, git, git, git}},
		{source.Ref{Path: "git", Role: source.Baseline}, []any{git, git, git, git, git}},
		{source.Ref{Path: "listed", Pinned: true}, []any{data, data, restricted, restricted, data}},
		{source.Ref{Path: "listed", Role: source.Candidate}, []any{data, data, restricted, restricted, data}},
		{source.Ref{Path: "listed", Role: source.Baseline}, []any{data, data, restricted, restricted, data}},
		{source.Ref{Path: "replaced", Role: source.Candidate}, []any{data, data, restricted, restricted, unavailable}},
		{source.Ref{Path: "unlisted", Role: source.Candidate}, []any{data, restricted, restricted, restricted, restricted}},
		{source.Ref{Path: "unlisted", Diagnostic: true}, []any{data, restricted, restricted, restricted, restricted}},
		{source.Ref{Path: "unlisted", Diagnostic: true, Pinned: true}, []any{data, data, restricted, restricted, data}},
		{source.Ref{Path: "reserved", Pinned: true}, []any{data, data, restricted, restricted, data}},
		{source.Ref{Path: "reserved", Diagnostic: true, Pinned: true}, []any{data, restricted, restricted, restricted, restricted}},
		{source.Ref{Path: "artifact"}, []any{notFound, notFound, notFound, notFound, notFound}},
		{source.Ref{Path: "artifact", Role: source.Candidate}, []any{artifact, artifact, artifact, artifact, unavailable}},
		{source.Ref{Path: "artifact", Role: source.Baseline}, []any{artifact, artifact, artifact, artifact, unavailable}},
		{source.Ref{Path: "missing", Role: source.Baseline}, []any{notFound, notFound, notFound, notFound, notFound}},
	} {
		for i, policy := range policies {
			if actual := describeResolution(t, source.Sources{Head: layers, Base: layers, Policy: policy}, c.ref); actual != c.expected[i] {
				t.Errorf("%+v under policy %d: %v, expected %v", c.ref, i, actual, c.expected[i])
			}
		}
	}
}

func TestBaselineIsUnavailableWithoutTheBaseOrigin(t *testing.T) {
	directory := newDirectory(t, map[string]string{"table": "1"})
	for _, head := range []source.Layers{{Data: directory}, {Artifact: directory}, {Artifact: newDirectory(t, nil)}} {
		head.Git = sourcetest.NewSnapshot(map[string]string{"table": "2"})
		if actual := describeResolution(t, source.Sources{Head: head, Policy: source.Local}, source.Ref{Path: "table", Role: source.Baseline}); actual != any(source.ErrUnavailable) {
			t.Errorf("%+v: baseline resolution = %v, expected a missing origin", head, actual)
		}
	}
}

func TestRegeneratedFilesShadowOnlyCandidates(t *testing.T) {
	layers := source.Layers{Git: sourcetest.NewSnapshot(map[string]string{"table": "1"})}
	sources := source.Sources{Head: layers, Base: layers, Regenerated: newDirectory(t, map[string]string{"table": "2"})}
	for role, expected := range map[source.Role]source.Origin{source.Frozen: source.Git, source.Baseline: source.Git, source.Candidate: source.Regenerated} {
		if actual := describeResolution(t, sources, source.Ref{Path: "table", Role: role}); actual != expected {
			t.Errorf("role %d: resolution = %v, expected %v", role, actual, expected)
		}
	}
}
