package bot

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/bot/bottest"
	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge/github/githubtest"
)

func TestMergedShardsEqualUnshardedReport(t *testing.T) {
	f := newFixture(t)
	changedFiles := bottest.NewRunFiles("a", passingRMSE)
	changedFiles["runs/a/seed-1.csv"] = bottest.FormatPredictions(0.375)
	pullNumber, head := f.OpenPull("topic", changedFiles)
	unshardedReport := readFile(f.synchronizePull(pullNumber).outputs["report"])
	computeShard := func(pullNumber, index int) string {
		f.env["INPUT_SHARD"] = fmt.Sprintf("%d/2", index)
		defer delete(f.env, "INPUT_SHARD")
		return readFile(f.synchronizePull(pullNumber).outputs["shard"])
	}
	mergeShards := func(shards ...string) stepResult {
		f.env["INPUT_SHARDS"] = filepath.Join(t.TempDir(), "shards")
		for i, shard := range shards {
			directory := filepath.Join(f.env["INPUT_SHARDS"], fmt.Sprint(i))
			if err := errors.Join(os.MkdirAll(directory, 0o755), os.WriteFile(filepath.Join(directory, "shard.json"), []byte(shard), 0o644)); err != nil {
				t.Fatal(err)
			}
		}
		return f.runAction(f.Events.NewPullEvent(pullNumber, "synchronize"))
	}
	otherNumber, otherHead := f.OpenPull("other", bottest.NewRunFiles("b", passingRMSE))
	firstShard, secondShard, otherCommitShard := computeShard(pullNumber, 1), computeShard(pullNumber, 2), computeShard(otherNumber, 2)
	f.AssertConclusion(head, "")

	if mergedReport := readFile(mergeShards(firstShard, secondShard).outputs["report"]); mergedReport != unshardedReport || unshardedReport == "" {
		t.Errorf("merged:\n%s\nunsharded:\n%s", mergedReport, unshardedReport)
	}
	f.AssertConclusion(head, "success")
	for expected, shards := range map[string][]string{
		"no shards": nil, "2 of 2": {firstShard}, "2/shard.json": {firstShard, secondShard, secondShard}, otherHead: {firstShard, otherCommitShard},
	} {
		assertContains(t, fmt.Sprint(mergeShards(shards...).err), expected)
		f.AssertConclusion(head, "failure")
	}

	// Shards stay valid after a push that changes no input, and complete the check of a pull request that was closed meanwhile.
	computeShard(pullNumber, 1)
	f.pushToMain(files{"README.md": "A model.\n"})
	f.Pulls.Update(pullNumber, func(p *githubtest.Pull) { p.IsClosed = true })
	mergeShards(firstShard, secondShard)
	f.AssertConclusion(head, "success")
	computeShard(pullNumber, 1)
	f.AssertConclusion(head, "success")

	for _, input := range []string{"0/2", "3/2", "1", "1/2/3", "1/999"} {
		f.env["INPUT_SHARD"] = input
		if err := f.runAction(f.Events.NewPullEvent(pullNumber, "synchronize")).err; !errors.Is(err, ErrConfiguration) {
			t.Errorf("shard %s: got %v", input, err)
		}
	}
}
