package catalog_test

import (
	"testing"

	"github.com/gatekeeper/gatekeeper/analysis/metric/catalog"
)

func TestFindByMeaning(t *testing.T) {
	expectedByName := map[string]string{
		"pr_auc": "average_precision", "PR-AUC": "average_precision", "f1_score": "f1", "recall@10": "recall_at_k",
		"nDCG@10": "ndcg", "ndcg_cut_10": "ndcg", "pass@1": "pass_at_k", "bleu": "",
	}
	for _, kind := range catalog.Kinds {
		for _, alias := range kind.Aliases {
			if actual := catalog.FindByMeaning(alias); actual != kind.Name {
				t.Errorf("the alias %q of %s suggests %q", alias, kind.Name, actual)
			}
		}
	}
	for name, expected := range expectedByName {
		if actual := catalog.FindByMeaning(name); actual != expected {
			t.Errorf("%q: got %q, expected %q", name, actual, expected)
		}
	}
}
