package dictionary

import (
	"testing"

	"github.com/gatekeeper/gatekeeper/analysis/table"
)

func TestTextsWithAFractionMatchBySpelling(t *testing.T) {
	for pair, expected := range map[[2]string]bool{{"1", "1.0"}: true, {"true", "1.0"}: true, {"250.0", "250.0"}: true, {"250.00", "250.0"}: false, {"3.10", "3.1"}: false, {"038", "38"}: false} {
		if actual := AreEqual(table.Text(pair[0]), table.Text(pair[1])); actual != expected {
			t.Errorf("AreEqual(%q, %q) = %t, expected %t", pair[0], pair[1], actual, expected)
		}
	}
}
