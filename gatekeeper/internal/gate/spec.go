// Package gate decodes and validates a scored gate, and lists the files that it reads.
package gate

import (
	"encoding/json/jsontext"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/table"
	"github.com/gatekeeper/gatekeeper/analysis/view"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/strictjson"
)

// The values of `on_fail`.
const (
	Block  = "block"
	Record = "record"
	Ratify = "ratify"
)

// Spec is a scored gate. It is immutable after Decode returns it.
type Spec struct {
	Locked  bool `json:"locked" doc:"Freezes the gate and enforces it. Without it the gate is a draft."`
	Retired bool `json:"retired" doc:"The gate accepts no more runs. It is set by an amendment."`
	FreeText
	WorkingDirectory  string                    `json:"working_directory" doc:"The directory at which the gate's paths start, relative to the repository root. The default is the top-level working_directory, or the root."`
	Runs              string                    `json:"runs" doc:"A glob of run files. Each one that a change adds is evaluated, and {run} is its directory. Without it the gate is evaluated on every change."`
	RequiresRun       []string                  `json:"requires_run" doc:"Globs, such as the model's source. A change to one of these files must add a run or, in a gate without runs, change the committed candidate."`
	Registered        string                    `json:"registered" doc:"The JSONPath at which a run names its specification file, which must already be on the base."`
	Seeds             table.IntList             `json:"seeds" doc:"The seeds that every run must cover, as a list or a range such as 0..19."`
	OnFail            string                    `json:"on_fail" enum:"block,record,ratify" doc:"With record, a run that correctly reports its failure may merge. With ratify, for a gate without runs, a failure may merge once it is ratified. The default is block."`
	ReportedVerdict   string                    `json:"reported_verdict" doc:"The JSONPath of the verdict that the run reports. The default is $.passed."`
	ReportedCommit    string                    `json:"reported_commit" doc:"The JSONPath of the commit that produced the run. The default is $.git_sha."`
	ReportedSelection string                    `json:"reported_selection" doc:"The JSONPath of the selection that the run reports. The default is $.selected."`
	Expect            map[string]jsontext.Value `json:"expect" doc:"The value that a run file must have at each JSONPath, such as a library's version."`
	PinDirectories    []*PinDirectory           `json:"pins" doc:"The parts of a run file whose pinned paths start in another directory."`
	Lineage           string                    `json:"lineage" enum:"optional,required" doc:"With required, a run blocks unless it names a commit in the change's history that has the same requires_run files as the change. The default is optional, which warns."`
	After             string                    `json:"after" doc:"A gate that must have passed on the base, on other seeds and pairs."`
	Attempts          int                       `json:"attempts" minimum:"1" doc:"The maximum number of runs. It requires on_fail: record."`
	Constants         Constants                 `json:"constants" doc:"Numbers, lists and mappings that formulas and per_unit columns may refer to."`
	Tables            []*Table                  `json:"tables" doc:"The tables by name. Metrics evaluate candidate, and two-sample kinds compare it with real."`
	Views             map[string]*view.View     `json:"views" doc:"The views by name. Each selects the columns of a sample or a panel."`
	Metrics           []*Metric                 `json:"metrics" doc:"The metrics by name. Each is recomputed or taken as reported."`
	Rules             []*Rule                   `json:"rules" doc:"The rules by name. Each lists bounds that a run must satisfy. The gate passes when every rule does."`
	Derivations       *Derivations              `json:"derivations" doc:"How bounds are derived from a noise floor."`

	// HasVerdictPath is set if the contract gives ReportedVerdict.
	HasVerdictPath bool

	fields map[string]*Field
	// definition and groupCounts are the arguments of decodeSpec.
	definition  jsontext.Value
	groupCounts map[string]*metric.GroupCounts
}

// FreeText contains the free-text keys, which do not affect evaluation.
type FreeText struct {
	Title       jsontext.Value `json:"name" doc:"Free text."`
	Description jsontext.Value `json:"description" doc:"Free text."`
	Notes       jsontext.Value `json:"notes" doc:"Free text."`
}

// Constants maps names to values, as encoding/json decodes them.
type Constants map[string]any

// Decode decodes and validates a gate. It returns either a Spec or the problems.
func Decode(value jsontext.Value) (*Spec, []strictjson.Problem) { return decodeSpec(value, nil) }

func decodeSpec(value jsontext.Value, groupCounts map[string]*metric.GroupCounts) (*Spec, []strictjson.Problem) {
	spec := &Spec{OnFail: Block, definition: value, groupCounts: groupCounts}
	decoder := strictjson.Decoder{
		MaxEntries:     MaxEntries,
		EntryLimitHint: `Use "by" for entries that differ only in a group, or split the gate.`,
	}
	c := checker{&decoder.Collector}
	if c.checkRanges(value); c.Problems != nil {
		return nil, c.Problems
	}
	decoder.Decode("", value, spec)
	if value.Kind() == jsontext.KindBeginObject {
		c.checkSpec(spec)
	}
	if c.Problems != nil {
		return nil, c.Problems
	}
	return spec, nil
}

// Table returns the table called name, or nil.
func (s *Spec) Table(name string) *Table {
	if i := slices.IndexFunc(s.Tables, func(t *Table) bool { return t.Name == name }); i >= 0 {
		return s.Tables[i]
	}
	return nil
}

// Field returns the field that a bound or formula refers to as `metric` or `metric.field`, or nil.
func (s *Spec) Field(name string) *Field { return s.fields[name] }

// AllSeeds returns the gate's seeds, followed by any other seeds of its metrics.
func (s *Spec) AllSeeds() []int {
	lists := [][]int{s.Seeds}
	for _, m := range s.Metrics {
		lists = append(lists, m.Seeds)
	}
	return removeDuplicates(slices.Concat(lists...))
}

// GetSeedsOrDefault returns seeds, or the default seed 0 if seeds is empty.
func GetSeedsOrDefault(seeds []int) []int {
	if len(seeds) == 0 {
		return []int{0}
	}
	return seeds
}

// removeDuplicates removes all but the first occurrence of each value, in place.
func removeDuplicates[T comparable](values []T) []T {
	seen := make(map[T]bool, len(values))
	return slices.DeleteFunc(values, func(value T) bool {
		repeated := seen[value]
		seen[value] = true
		return repeated
	})
}

// subtractValues returns a copy of values without the elements of excluded.
func subtractValues[T comparable](values, excluded []T) []T {
	excludedSet := make(map[T]bool, len(excluded))
	for _, value := range excluded {
		excludedSet[value] = true
	}
	return slices.DeleteFunc(slices.Clone(values), func(value T) bool { return excludedSet[value] })
}
