package citation

import (
	"strings"
	"testing"
)

const marker = "<!-- gatekeeper: run.json#auc -->"

func TestNumbersAreComparedAtTheDigitsWritten(t *testing.T) {
	for _, c := range []struct {
		text              string
		right, wrong      float64
		expectedCorrected string
	}{
		{"0.5234", 0.52344, 0.5034, "0.5034"},
		{"**0.52**", 0.5249, 0.5251, "0.53"},
		{"`0.52` ", 0.52, 0.6, "0.60"},
		{"52.3%", 0.5234, 52.3, "5230.0"},
		{"*52* %", 0.52, 0.5, "50"},
		{"1,234,567", 1234567, 7654321.2, "7,654,321"},
		{"−0.25", -0.25, 0.25, "0.25"},
		{"−0.25", -0.25, -0.5, "−0.50"},
		{"by -3", -3, 3, "3"},
		{"+0.1", 0.1, 0.2, "+0.2"},
		{"0.51–0.53", 0.53, -0.53, "-0.53"},
		{"0.51" + "<!-- a -->-0.53", 0.53, 0.6, "0.60"},
		{"1.2e-3", 0.00123, 0.0013, "1.3e-03"},
		{"p = .04", 0.041, 0.05, "0.05"},
	} {
		citations := Parse("Text.\n\nIt is " + c.text + marker)
		if len(citations) != 1 || citations[0].Problem != "" || citations[0].Line != 3 {
			t.Fatalf("Parse(%q) = %+v, expected one citation on line 3", c.text, citations)
		}
		if parsedCitation := citations[0]; !parsedCitation.MatchesValue(c.right) || parsedCitation.MatchesValue(c.wrong) || parsedCitation.FormatValue(c.wrong) != c.expectedCorrected {
			t.Errorf("%q: expected to match %v and to correct %v to %s, got %s", c.text, c.right, c.wrong, c.expectedCorrected, parsedCitation.FormatValue(c.wrong))
		}
	}
}

func TestAmbiguousNumbersAreErrors(t *testing.T) {
	for _, text := range []string{"0,52", "0,523", "1.2.3", "1.234,5", "high", "0.5\n", "5 points"} {
		if citations := Parse(text + marker); len(citations) != 1 || citations[0].Problem == "" {
			t.Errorf("Parse(%q) = %+v, expected a problem", text, citations)
		}
	}
}

func TestMarkersInCodeAreSkipped(t *testing.T) {
	text := strings.ReplaceAll("`1M`\n````\n```\n2M\n````\n3M\n~~~md\r\n4M\r\n~~~\r\n`a` 5M `b`\n", "M", marker)
	if citations := Parse(text); len(citations) != 2 || citations[0].literal != "3" || citations[1].literal != "5" {
		t.Errorf("Parse = %+v, expected the citations of 3 and 5", citations)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("**1,234.5%**" + marker)
	f.Fuzz(func(t *testing.T, text string) {
		for _, c := range Parse(text) {
			if c.Problem == "" && text[c.start:c.end] != c.literal {
				t.Errorf("literal = %q, expected %q", c.literal, text[c.start:c.end])
			}
		}
	})
}
