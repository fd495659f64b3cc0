package gate_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/contract"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
)

func TestManualContractsAreValid(t *testing.T) {
	pages, _ := filepath.Glob("../../../docs/*.md")
	readme, _ := filepath.Glob("../../../README.md")
	gates := 0
	for _, page := range append(pages, readme...) {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, block := range regexp.MustCompile("(?ms)^```(yaml)\n(.*?)^```$").FindAllStringSubmatch(string(text), -1) {
			if !regexp.MustCompile(`(?m)^gates:`).MatchString(block[2]) {
				continue
			}
			document := contract.Parse(page, []byte(block[2]))
			if len(document.Diagnostics) > 0 {
				t.Errorf("%s: parsing the example failed: %v, on:\n%s", page, document.Diagnostics, block[2])
			}
			for _, g := range document.Gates {
				if _, problems := gate.Decode(g.JSON()); g.Scored && problems != nil {
					t.Errorf("%s: the example gate %s is invalid: %v", page, g.Name, problems)
				}
				gates++
			}
		}
	}
	if gates == 0 {
		t.Error("no gate was found in the manual")
	}
}
