package catalog_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/gatekeeper/gatekeeper/analysis/metric/catalog"
	"github.com/gatekeeper/gatekeeper/analysis/metric/metrictest"
)

func readFixtures(t testing.TB, pattern string) (fixtures []metrictest.Fixture) {
	t.Helper()
	paths, err := filepath.Glob("../../../testdata/" + pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("no file matches %s: %v", pattern, err)
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		fixtures = append(fixtures, metrictest.DecodeJSON[metrictest.OracleFile](t, string(data)).Fixtures...)
	}
	return fixtures
}

func TestKindsConform(t *testing.T) {
	metrictest.Suite{
		Fixtures: append(readFixtures(t, "kinds/*.json"), readFixtures(t, "samples/*.json")...),
		OrderSensitive: []string{
			"c2st_auc", "energy_distance", "prdc", // folds and resamples are drawn by row index
			"tail", "distribution_gap", "mobility", "top_k", // ties are broken by row order
			"interval", "difference", // the bootstrap draws by row index
		},
		EmptyCellKeys: []string{"prediction", "missing"},
		SumsWeights:   []string{"confusion_matrix"},
	}.Run(t, catalog.Kinds)
}

func TestKindsHaveUniqueNamesAndDocumentation(t *testing.T) {
	seen := map[string]bool{}
	for _, kind := range catalog.Kinds {
		if seen[kind.Name] || kind.Doc == "" || kind.Family == "" {
			t.Errorf("kind %q is a duplicate, or has no Doc or Family", kind.Name)
		}
		seen[kind.Name] = true
	}
}
