package gatekeeper_test

import (
	"context"
	"encoding/json/v2"
	"errors"
	"io"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"

	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/settings"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

var errInjected = errors.New("injected error")

// failingRepository fails call number failAt. Opening a file and reading it are two calls.
type failingRepository struct {
	*fakeRepository
	failAt int64
	calls  atomic.Int64
}

func (f *failingRepository) nextError() error {
	if f.calls.Add(1) == f.failAt {
		return errInjected
	}
	return nil
}

func callOrFail[T any](f *failingRepository, call func() (T, error)) (zero T, _ error) {
	if err := f.nextError(); err != nil {
		return zero, err
	}
	return call()
}

func (f *failingRepository) Files(ctx context.Context, revision string) (map[string]source.Entry, error) {
	return callOrFail(f, func() (map[string]source.Entry, error) { return f.fakeRepository.Files(ctx, revision) })
}

func (f *failingRepository) RootFile(ctx context.Context, revision, name string) (source.Entry, error) {
	return callOrFail(f, func() (source.Entry, error) { return f.fakeRepository.RootFile(ctx, revision, name) })
}

func (f *failingRepository) Open(ctx context.Context, id string) (io.ReadCloser, int64, error) {
	if err := f.nextError(); err != nil {
		return nil, 0, err
	}
	content, size, err := f.fakeRepository.Open(ctx, id)
	if readErr := f.nextError(); readErr != nil {
		content = io.NopCloser(io.MultiReader(io.LimitReader(content, size/2), iotest.ErrReader(readErr)))
	}
	return content, size, err
}

func (f *failingRepository) OpenLFS(ctx context.Context, oid string, _ int64) (io.ReadCloser, error) {
	content, _, err := f.Open(ctx, oid)
	return content, err
}

func (f *failingRepository) Prefetch(context.Context, []string) error { return f.nextError() }

func (f *failingRepository) Resolve(ctx context.Context, revision string) (string, error) {
	return callOrFail(f, func() (string, error) { return f.fakeRepository.Resolve(ctx, revision) })
}

func (f *failingRepository) IsAncestor(ctx context.Context, ancestor, descendant string) (bool, error) {
	return callOrFail(f, func() (bool, error) { return f.fakeRepository.IsAncestor(ctx, ancestor, descendant) })
}

func (f *failingRepository) Merge(_ context.Context, _, head string) (string, []string, error) {
	return head, nil, f.nextError()
}

func (f *failingRepository) Log(ctx context.Context, revision string, paths []string) ([]gatekeeper.Commit, error) {
	return callOrFail(f, func() ([]gatekeeper.Commit, error) { return f.fakeRepository.Log(ctx, revision, paths) })
}

func (f *failingRepository) ListCommits(ctx context.Context, base, head string) ([]gatekeeper.Commit, error) {
	return callOrFail(f, func() ([]gatekeeper.Commit, error) { return f.fakeRepository.ListCommits(ctx, base, head) })
}

func (f *failingRepository) ListParents(ctx context.Context, commit string) ([]string, error) {
	return callOrFail(f, func() ([]string, error) { return f.fakeRepository.ListParents(ctx, commit) })
}

// listScenarios returns changes that together make every kind of repository call.
func listScenarios(t *testing.T) map[string]func() (*fakeRepository, files) {
	return map[string]func() (*fakeRepository, files){
		"a lock with a pin": func() (*fakeRepository, files) {
			return newRepository(t, files{"labels.csv": labels}), newContractFiles(strings.Replace(modelGate, "labels.csv", "labels.csv, sha256: "+hashText(labels), 1))
		},
		"a failing run": func() (*fakeRepository, files) { return newModelFixture(t), newRun("a", 0.375) },
		"a missing column": func() (*fakeRepository, files) {
			return newModelFixture(t), files{"runs/model/a/run.json": "{}", "runs/model/a/predictions.csv": "id,q\n1,0\n2,1\n"}
		},
		"a run from before a loosening": func() (*fakeRepository, files) {
			repo := newModelFixture(t, "on_fail: record", "requires_run: [model/**]")
			before := repo.merge(newRun("a", 0.375)).Head
			repo.loosenBound()
			return repo, newRun("b", 0.375, formatCommitKey(before))
		},
		"a proposal": func() (*fakeRepository, files) {
			repo := newModelFixture(t, "on_fail: record")
			repo.merge(newRun("a", 0.375))
			return repo, repo.proposeAmendment(newBoundAmendment(0.3, 0.5))
		},
		"a later stage": func() (*fakeRepository, files) {
			repo := newRepository(t, newContractFiles(stages))
			repo.merge(newTrial("develop/1", 1, 0, 0, "{}"))
			repo.merge(newTrial("develop/2", 1, 3, 2, "{}"))
			return repo, newTrial("confirm/1", 3, 2, 0, `{"selected": "a"}`)
		},
		"edited evidence": func() (*fakeRepository, files) {
			repo := newModelFixture(t, "registered: $.plan")
			repo.merge(files{"plan.md": "1", "p.yaml": "k: 1\n", "SHA256SUMS": hashText("1") + "  plan.md\n", settings.Path: "frozen: [p.yaml#/k]\n"})
			repo.merge(newRun("a", 0.25, `"plan": "plan.md"`))
			return repo, files{"plan.md": "2", "p.yaml": "k: 2\n", "labels.csv": labels + "3,1\n"}
		},
		"a wrong derivation": func() (*fakeRepository, files) {
			return newRepository(t, nil), files{"floor.json": `{"error": {"mean": 0.2, "sd": 0.1}}`, "gates.yaml": "g:\n  locked: true\n  limits: {error: 0.5}\n" +
				"  derivations: {floor_run: floor.json, rules: {error: {key: error, k: 1}}}\n"}
		},
		"a comparison with the base": func() (*fakeRepository, files) {
			return newRepository(t, files{"labels.csv": labels, "gates.yaml": improvingGate, "predictions.csv": formatPredictions(0.125)}),
				files{"predictions.csv": formatPredictions(0.5), "runs/model/a/run.json": "{}"}
		},
		"embeddings": func() (*fakeRepository, files) { return loadExample(t, "embeddings") },
	}
}

// TestRepositoryErrorNeverChangesReport checks more than the absence of a wrong pass: an injected error must not
// become a finding against the change either.
func TestRepositoryErrorNeverChangesReport(t *testing.T) {
	injected := int64(0)
	for name, scenario := range listScenarios(t) {
		repo, change := scenario()
		request := gatekeeper.Request{Base: repo.main, Head: repo.commit(change)}
		expected := repo.encodeReport(request)
		for failAt := int64(1); ; failAt++ {
			repo := &failingRepository{fakeRepository: repo, failAt: failAt}
			result, err := gatekeeper.Check(t.Context(), repo, request)
			if repo.calls.Load() < failAt {
				break
			}
			injected++
			if err != nil && (!errors.Is(err, errInjected) || result != nil) {
				t.Errorf("%s, call %d: report %v, and an error that hides its cause: %v", name, failAt, result, err)
			} else if got := encodeJSON(t, result); err == nil && got != expected {
				t.Errorf("%s, call %d: report\n%s\nexpected\n%s", name, failAt, got, expected)
			}
		}
	}
	t.Logf("%d errors injected", injected)
}

func encodeJSON(t testing.TB, result *report.Report) string {
	t.Helper()
	encodedBytes, err := json.Marshal(result, json.Deterministic(true))
	if err != nil {
		t.Fatal(err)
	}
	return string(encodedBytes)
}
