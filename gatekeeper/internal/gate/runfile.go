package gate

import (
	"cmp"
	"encoding/json/jsontext"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// PinDirectory is the directory at which the paths of some of a run file's pins start.
type PinDirectory struct {
	At        string `json:"at" doc:"The JSONPath of the pins."`
	Directory string `json:"directory" doc:"The directory. It may contain {run}."`
}

// checkRunFileLayout validates `reported_selection`, `expect` and `pins`.
func (c checker) checkRunFileLayout(s *Spec) {
	s.ReportedSelection = cmp.Or(s.ReportedSelection, "$.selected")
	c.checkQuery("/reported_selection", s.ReportedSelection)
	if len(s.Expect)+len(s.PinDirectories) > MaxEntries {
		c.Add("", "exceeds the limit of %d entries in \"expect\" and \"pins\". Remove some.", MaxEntries)
		return
	}
	for _, query := range slices.Sorted(maps.Keys(s.Expect)) {
		at := jsontext.Pointer("/expect").AppendToken(query)
		c.checkQuery(at, query)
		if kind := s.Expect[query].Kind(); kind == jsontext.KindBeginObject || kind == jsontext.KindBeginArray || kind == jsontext.KindNull {
			c.Add(at, "must be a string, a number or a boolean. Write one JSONPath for each value.")
		}
	}
	for i, pins := range s.PinDirectories {
		at := jsontext.Pointer("/pins").AppendToken(strconv.Itoa(i))
		if pins == nil || pins.At == "" || pins.Directory == "" {
			c.Add(at, "needs \"at\" and \"directory\", as in {at: $.source_sha256, directory: src}.")
			continue
		}
		c.checkQuery(at.AppendToken("at"), pins.At)
		pins.Directory = c.checkPath(s, at.AppendToken("directory"), pins.Directory)
	}
}

// checkFromFile validates and resolves the `from` of m.
func (c checker) checkFromFile(s *Spec, m *Metric) {
	switch at := m.Location.AppendToken("from"); {
	case m.From == "":
	case s.Runs == "":
		c.reportMissingRuns(at)
	case strings.Contains(m.From, seedPlaceholder):
		c.Add(at, "is one file for all seeds. Put {seed} in \"reported\" instead.")
	default:
		m.From = c.checkPath(s, at, m.From)
	}
}

// newFromInput returns the file that m.From names.
func (m *Metric) newFromInput() inputFile {
	in := inputFile{template: m.From}
	if in.isRunFile() {
		in.role = source.Candidate
	}
	return in
}

// NewFromRef returns the reference to the file that m.From names for a run.
func (m *Metric) NewFromRef(runPath string) source.Ref { return m.newFromInput().newRef(runPath, 0) }
