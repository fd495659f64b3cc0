package gatekeeper_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// originCase is a random repository and change whose tables are spread over git, data directories and artifacts.
type originCase struct {
	repo                                   *fakeRepository
	change                                 files
	data, baseData, artifact, baseArtifact files
	// protectedPaths lists the frozen files, the pinned files and the tables of merged runs.
	protectedPaths []string
}

// drawOriginCase applies rename to every path and every text.
func drawOriginCase(t *testing.T, seed uint64, rename *strings.Replacer) originCase {
	random := rand.New(rand.NewPCG(seed, 4))
	c := originCase{change: files{}, data: files{}, baseData: files{}, artifact: files{}, baseArtifact: files{}}
	store := func(path, content string, origins ...files) {
		if origin := origins[random.IntN(len(origins))]; origin != nil {
			origin[rename.Replace(path)] = rename.Replace(content)
		}
	}
	drawTable := func() string { return formatPredictions([]float64{0.125, 0.25, 0.5}[random.IntN(3)]) }
	withoutRuns := strings.NewReplacer("gates:\n", "", "  model:", "  live:", "    runs: runs/model/*/run.json\n", "", "predictions.csv", "live.csv",
		"labels.csv", "labels.csv, sha256: "+hashText(labels)).Replace(baselineGate)
	initial, merged := files{}, files{}
	store("gates.yaml", hiddenGate+indentKeys("on_fail: record")+confirmGate+withoutRuns, initial)
	store("labels.csv", labels, initial, initial, c.data, c.data, nil)
	store("SHA256SUMS", hashText("train")+"  train.csv\n", initial)
	store("train.csv", "train", initial, initial, c.data, c.data, nil)
	if random.IntN(2) == 0 {
		store("live.csv", drawTable(), initial)
		store("live.csv", drawTable(), c.change, nil)
	} else {
		store("live.csv", drawTable(), c.baseData, c.baseArtifact, c.baseArtifact, nil)
		store("live.csv", drawTable(), c.data, c.artifact)
	}
	table := drawTable()
	store("runs/model/a/run.json", []string{"{}", fmt.Sprintf(`{"files": {"predictions.csv": %q}}`, hashText(table))}[random.IntN(2)], merged)
	store("runs/model/a/predictions.csv", table, merged, c.data, nil)
	store("runs/confirm/a/run.json", confirmation["runs/confirm/a/run.json"], c.change, nil)
	if random.IntN(2) == 0 {
		store("runs/model/b/run.json", "{}", c.change)
		store("runs/model/b/predictions.csv", drawTable(), c.change, c.data, c.artifact)
	}
	c.repo = newRepository(t, initial)
	c.repo.mergeUncheckedChange(merged)
	c.protectedPaths = []string{"labels.csv", "train.csv", "runs/model/a/predictions.csv"}
	return c
}

func (c originCase) newRequest(t *testing.T) gatekeeper.Request {
	return gatekeeper.Request{RestrictData: true, Data: newDataDirectory(t, c.data), BaseData: newDataDirectory(t, c.baseData),
		Artifact: newDataDirectory(t, c.artifact), BaseArtifact: newDataDirectory(t, c.baseArtifact)}
}

// Neither an artifact at a protected path nor the removal of an origin turns a block into a pass.
func TestOriginsNeverTurnABlockIntoAPass(t *testing.T) {
	t.Parallel()
	var blockedCount int
	for seed := range *propertySeeds / 2 {
		c := drawOriginCase(t, seed, strings.NewReplacer())
		request := c.newRequest(t)
		if c.repo.checkWithRequest(request, c.change).Verdict == report.Pass {
			continue
		}
		blockedCount++
		for i, content := range []string{labels, "train", formatPredictions(0.125)} {
			c.artifact[c.protectedPaths[i]], c.baseArtifact[c.protectedPaths[i]] = content, content
		}
		for _, request := range []gatekeeper.Request{request, c.newRequest(t)} {
			for mask := range 16 {
				reducedRequest := request
				for i, origin := range []**source.Directory{&reducedRequest.Data, &reducedRequest.BaseData, &reducedRequest.Artifact, &reducedRequest.BaseArtifact} {
					if mask>>i&1 == 1 {
						*origin = nil
					}
				}
				if result := c.repo.checkWithRequest(reducedRequest, c.change); result.Verdict == report.Pass {
					t.Fatalf("seed %d passes without the origins %04b: %+v", seed, mask, result.Report)
				}
			}
		}
	}
	if total := int(*propertySeeds / 2); blockedCount < total/4 || blockedCount > total*9/10 {
		t.Errorf("insufficient coverage: %d of %d were blocked", blockedCount, total)
	}
}

// Renaming tables other than `real` and `candidate`, metrics and files consistently changes no verdict.
func TestRenamingChangesNoVerdict(t *testing.T) {
	t.Parallel()
	// Each name is replaced with one that has a meaning elsewhere.
	names := []string{"baseline", "reference", "frozen", "labels", "holdout", "base", "auc", "loss", "mean_", "zz"}
	for seed := range *propertySeeds / 2 {
		order := rand.New(rand.NewPCG(seed, 5)).Perm(len(names))
		pick := func(i int) string { return names[order[i]] }
		rename := strings.NewReplacer("main", pick(0), "error", pick(1), "before", pick(2), "change", pick(3),
			"labels.csv", pick(4)+".csv", "predictions.csv", pick(5)+".txt", "live.csv", pick(6)+"/real.csv", "train.csv", "candidate.csv")
		var summaries [2]string
		for i, replacer := range []*strings.Replacer{strings.NewReplacer(), rename} {
			c := drawOriginCase(t, seed, replacer)
			result := c.repo.checkWithRequest(c.newRequest(t), c.change)
			summaries[i] = fmt.Sprint(result.Verdict, result.listBlockingCodes())
			for _, run := range result.Runs {
				summaries[i] += fmt.Sprint(" ", run.Gate, " ", run.Verdict)
			}
		}
		if summaries[0] != summaries[1] {
			t.Errorf("seed %d: %s, and renamed: %s", seed, summaries[0], summaries[1])
		}
	}
}
