package gate

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"maps"
	"slices"
	"strconv"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/strictjson"
)

// checker validates the keys that are shared by all parts of a gate.
type checker struct{ *strictjson.Collector }

// checkSpec validates constraints between the keys of s, and resolves its references.
func (c checker) checkSpec(s *Spec) {
	c.checkWorkingDirectory(s)
	c.checkRunKeys(s)
	if !c.checkSeeds("/seeds", s.Seeds) {
		return
	}
	if len(s.Views) > MaxEntries {
		c.Add("/views", "exceeds the limit of %d entries. Remove some, or split the gate.", MaxEntries)
		return
	}
	for _, name := range slices.Sorted(maps.Keys(s.Views)) {
		c.checkView(s, name)
	}
	s.addPlaceholderCandidate()
	metrics := metricChecker{checker: c, operandsByKey: map[string][]identifiedMetric{}}
	metrics.linkMetrics(s)
	ruleChecker{c}.linkRules(s)
	if metrics.operandValueCount <= maxOperandValues {
		c.checkSize(s)
	}
	if c.HasProblem("/seeds") {
		return
	}
	tableChecker{c}.checkTables(s)
	c.checkGroupTables(s)
	c.checkDerivations(s.Derivations, "/derivations")
}

// addPlaceholderCandidate lets a draft without rules omit its candidate table until its noise floor is computed.
func (s *Spec) addPlaceholderCandidate() {
	if !s.Locked && s.Rules == nil && s.Table(metric.Real) != nil && s.Table(metric.Candidate) == nil {
		s.Tables = append(s.Tables, &Table{Name: metric.Candidate, Path: "candidate.csv"})
	}
}

func (c checker) checkView(s *Spec, name string) {
	at := jsontext.Pointer("/views").AppendToken(name)
	if c.HasProblem(at) || c.HasProblem("/constants") {
		return
	}
	err := s.Views[name].Validate()
	if err == nil {
		_, err = s.Views[name].Compile(s.Constants)
	}
	if err != nil {
		c.AddError(at, err)
	}
}

func (c checker) checkRunKeys(s *Spec) {
	if s.Runs == "" {
		for _, key := range []struct {
			at  jsontext.Pointer
			set bool
		}{
			{"/registered", s.Registered != ""}, {"/after", s.After != ""},
			{"/attempts", s.Attempts > 0}, {"/reported_verdict", s.ReportedVerdict != ""}, {"/reported_commit", s.ReportedCommit != ""},
			{"/reported_selection", s.ReportedSelection != ""}, {"/expect", s.Expect != nil}, {"/pins", s.PinDirectories != nil}, {"/lineage", s.Lineage != ""},
		} {
			if key.set {
				c.reportMissingRuns(key.at)
			}
		}
	} else if s.Runs = c.checkGlob(s, "/runs", s.Runs); !doublestar.ValidatePattern(s.getRunDirectoryGlob()) && !c.HasProblem("/runs") {
		c.Add("/runs", "has a / inside braces. Limit each alternative to one path segment.")
	}
	for i, glob := range s.RequiresRun {
		s.RequiresRun[i] = c.checkGlob(s, jsontext.Pointer("/requires_run").AppendToken(strconv.Itoa(i)), glob)
	}
	c.checkOnFail(s)
	countsQueries := slices.ContainsFunc(s.Tables, func(t *Table) bool { return t.Sealed != nil || t.Queries != nil || t.Disclose == discloseVerdict })
	if s.Attempts > 0 && !s.RecordsFailures() && !countsQueries {
		c.Add("/attempts", "counts only merged runs, so failed runs would not be counted. Add \"on_fail: record\".")
	}
	s.HasVerdictPath = s.ReportedVerdict != ""
	s.ReportedVerdict, s.ReportedCommit = cmp.Or(s.ReportedVerdict, "$.passed"), cmp.Or(s.ReportedCommit, "$.git_sha")
	c.checkQuery("/reported_verdict", s.ReportedVerdict)
	c.checkQuery("/reported_commit", s.ReportedCommit)
	if s.Registered != "" {
		c.checkQuery("/registered", s.Registered)
	}
	c.checkRunFileLayout(s)
}

func (c checker) reportMissingRuns(at jsontext.Pointer) {
	if !c.HasProblem("/runs") {
		c.Add(at, "needs a run file, but the gate has no \"runs\". Add a glob such as \"runs: runs/*/run.json\", or remove this use of it.")
	}
}

// DecodeStrict implements strictjson.SelfDecoder.
func (k *Constants) DecodeStrict(d *strictjson.Decoder, at jsontext.Pointer, value jsontext.Value) {
	*k = Constants{}
	for name, member := range d.IterateMembers(at, value) {
		var constant any
		if json.Unmarshal(member, &constant) != nil || constant == nil {
			d.Add(at.AppendToken(name), "is %s. Write a finite number, a list or a mapping.", strictjson.DescribeValue(member))
		}
		(*k)[name] = constant
	}
}
