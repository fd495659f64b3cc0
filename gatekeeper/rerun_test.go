package gatekeeper_test

import (
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

func TestRegeneratedFilesAreCompared(t *testing.T) {
	const table = "runs/model/a/predictions.csv"
	repo := newModelFixture(t)
	head := repo.commit(newRun("a", 0.25))
	for _, c := range []struct {
		regenerated       files
		expected          report.Reproduction
		changed, problems int
	}{
		{files{table: formatPredictions(0.25)}, report.SameBytes, 0, 0},
		{files{table: "id,p\n2,0.750\n1,0.250\n"}, report.SameValues, 0, 0},
		{files{table: formatPredictions(0.2500001)}, report.DifferentValues, 1, 0},
		{files{table: "id,p\n1,0.25\n"}, report.DifferentValues, 1, 1},
		{files{"predictions.csv": formatPredictions(0.25)}, report.NotRegenerated, 0, 1},
		// A regenerated copy of the frozen labels is ignored.
		{files{table: formatPredictions(0.75), "labels.csv": "id,y\n1,1\n2,0\n"}, report.DifferentValues, 1, 0},
	} {
		result, err := gatekeeper.RerunSeeds(t.Context(), repo, gatekeeper.Request{Base: repo.main, Head: head, Regenerated: newDataDirectory(t, c.regenerated)}, []int{0}, "")
		if err != nil {
			t.Fatal(err)
		}
		seed := result.Seeds[0]
		if got := seed.Regenerated; got == nil || got.Reproduction != c.expected || len(got.Changed) != c.changed || len(got.Errors) != c.problems ||
			len(seed.Errors) > 0 || result.Report.Verdict != report.Pass {
			t.Errorf("regenerated %q: result = %+v and errors = %q, expected no error and a pass", c.regenerated, got, seed.Errors)
		}
	}
}

func TestRerunSeedLimit(t *testing.T) {
	if seeds, _, err := gatekeeper.ParseRerunArguments([]string{"0..199"}); len(seeds) != 200 {
		t.Error(err)
	}
	if _, _, err := gatekeeper.ParseRerunArguments([]string{"0..200"}); err == nil || !strings.Contains(err.Error(), "at most 200") {
		t.Errorf("ParseRerunArguments error = %v, expected the limit of 200", err)
	}
}
