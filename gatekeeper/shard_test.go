package gatekeeper_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper"
)

// loadExample returns a repository with an example locked on main, and the files of its first stage's runs.
func loadExample(t *testing.T, name string) (*fakeRepository, files) {
	t.Helper()
	root, locked, runs := os.DirFS(".."), files{}, files{}
	err := fs.WalkDir(root, "examples/"+name, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.Contains(path, "/confirmation/") {
			return err
		}
		content, err := fs.ReadFile(root, path)
		switch {
		case strings.Contains(path, "/runs/"):
			runs[path] = string(content)
		case entry.Name() == "gates.yaml":
			locked["gates.yaml"] = string(content)
		default:
			locked[path] = string(content)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return newRepository(t, locked), runs
}

func (repo *fakeRepository) computeShards(request gatekeeper.Request, count int) map[string][]byte {
	repo.t.Helper()
	shards := map[string][]byte{}
	for index := 1; index <= count; index++ {
		shard, err := gatekeeper.ComputeShard(repo.t.Context(), repo, request, index, count)
		if err != nil {
			repo.t.Fatal(err)
		}
		shards[fmt.Sprint(index)] = shard
	}
	return shards
}

func (repo *fakeRepository) encodeReport(request gatekeeper.Request) string {
	repo.t.Helper()
	result, err := gatekeeper.Check(repo.t.Context(), repo, request)
	if err != nil {
		repo.t.Fatal(err)
	}
	return encodeJSON(repo.t, result)
}

func TestShardedReportEqualsUnshardedReport(t *testing.T) {
	for _, name := range []string{"panel", "predictions", "experiment", "embeddings"} {
		repo, runs := loadExample(t, name)
		request := gatekeeper.Request{Base: repo.main, Head: repo.commit(runs)}
		unsharded := repo.encodeReport(request)
		if !strings.Contains(unsharded, `"recomputed"`) {
			t.Fatalf("%s has no recomputed value: %s", name, unsharded)
		}
		request.Shards = repo.computeShards(request, 2)
		request.Progress = func(int, int) { t.Errorf("%s: the join computed a seed itself", name) }
		if joined := repo.encodeReport(request); joined != unsharded {
			t.Errorf("%s: the joined report differs from the unsharded one:\n%s\n%s", name, joined, unsharded)
		}
	}
}

// newSeededFixture returns a repository whose gate has three seeds, each with a separate table.
func newSeededFixture(t *testing.T) *fakeRepository {
	repo := newRepository(t, files{"labels.csv": labels})
	repo.merge(newContractFiles(strings.Replace(modelGate, "predictions.csv", "{seed}.csv", 1) + indentKeys("seeds: 0..2")))
	return repo
}

func newSeededRun(tables ...string) files {
	run := files{"runs/model/a/run.json": "{}"}
	for seed, table := range tables {
		run[fmt.Sprintf("runs/model/a/%d.csv", seed)] = table
	}
	return run
}

func TestShardsPreserveFailuresAndInputErrors(t *testing.T) {
	repo, good := newSeededFixture(t), formatPredictions(0.25)
	for _, run := range []files{
		newSeededRun(good, formatPredictions(0.375), good),
		newSeededRun(good, "id,p\n1,NaN\n2,1\n", good),
		newSeededRun(good, good),
		newSeededRun(good, good, good, formatPredictions(0.5)),
	} {
		request := gatekeeper.Request{Base: repo.main, Head: repo.commit(run)}
		unsharded := repo.encodeReport(request)
		for _, count := range []int{1, 2, 5} {
			request.Shards = repo.computeShards(request, count)
			if joined := repo.encodeReport(request); joined != unsharded {
				t.Errorf("%d shards: the joined report differs from the unsharded one:\n%s\n%s", count, joined, unsharded)
			}
		}
	}
}

func TestIncompleteOrMismatchedShardsAreRejected(t *testing.T) {
	repo, good := newSeededFixture(t), formatPredictions(0.25)
	// Seed 2 comes from the data directory, so it can change while the head does not.
	request := gatekeeper.Request{Base: repo.main, Head: repo.commit(newSeededRun(good, good)), Data: newDataDirectory(t, files{"runs/model/a/2.csv": good})}
	otherHead, otherData := request, request
	otherHead.Head = repo.commit(newSeededRun(good, good, good))
	otherData.Data = newDataDirectory(t, files{"runs/model/a/2.csv": formatPredictions(0.125)})
	allShards := repo.computeShards(request, 3)
	for expected, corrupt := range map[string]func(map[string][]byte){
		"no shards":               func(s map[string][]byte) { clear(s) },
		"shard 2 of 3 is missing": func(s map[string][]byte) { delete(s, "2") },
		"is shard 1, and so is":   func(s map[string][]byte) { s["again"] = s["1"] },
		"for commit":              func(s map[string][]byte) { s["2"] = repo.computeShards(otherHead, 3)["2"] },
		"is one of 4 shards":      func(s map[string][]byte) { s["3"] = repo.computeShards(request, 4)["3"] },
		"seed 2":                  func(s map[string][]byte) { s["3"] = repo.computeShards(otherData, 3)["3"] },
		"is not a shard":          func(s map[string][]byte) { s["1"] = s["1"][:40] },
		"by version": func(s map[string][]byte) {
			s["1"] = bytes.Replace(s["1"], []byte(`"version":"`), []byte(`"version":"0`), 1)
		},
		"seed 0": func(s map[string][]byte) {
			s["1"] = bytes.Replace(s["1"], []byte(`"0.25"`), []byte(`"x"`), 1)
		},
	} {
		request.Shards = maps.Clone(allShards)
		corrupt(request.Shards)
		if _, err := gatekeeper.Check(t.Context(), repo, request); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("error %v, expected %q", err, expected)
		}
	}
	for _, shard := range [][2]int{{0, 2}, {3, 2}, {1, gatekeeper.MaxShards + 1}} {
		if _, err := gatekeeper.ComputeShard(t.Context(), repo, request, shard[0], shard[1]); err == nil {
			t.Errorf("shard %v was computed", shard)
		}
	}
}

func TestAmendmentInvalidatesShards(t *testing.T) {
	repo, good := newSeededFixture(t), formatPredictions(0.25)
	request := gatekeeper.Request{Base: repo.main, Head: repo.commit(newSeededRun(good, good, good))}
	shards := repo.computeShards(request, 2)
	amended := repo.editContract("rmse", "log_loss")
	repo.mergeUncheckedChange(amended)
	head := request.Head
	maps.Copy(repo.trees[head], repo.trees[repo.main])
	_, err := gatekeeper.Check(t.Context(), repo, gatekeeper.Request{Base: repo.main, Head: head, Shards: shards})
	if err == nil || !strings.Contains(err.Error(), "seed 0") {
		t.Errorf("error = %v, expected it to name seed 0", err)
	}
}
