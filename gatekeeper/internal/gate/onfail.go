package gate

import (
	"cmp"
	"slices"
)

// GetOnFail returns what a failure of rule does: Block, Record or Ratify.
func (s *Spec) GetOnFail(rule *Rule) string { return cmp.Or(rule.OnFail, s.OnFail) }

// RecordsFailures reports whether a run that fails some rule may merge as evidence.
func (s *Spec) RecordsFailures() bool {
	return len(s.Rules) == 0 && s.OnFail == Record || slices.ContainsFunc(s.Rules, func(rule *Rule) bool { return s.GetOnFail(rule) == Record })
}

// AllowsFailures is like RecordsFailures, and includes a failure that is ratified.
func (s *Spec) AllowsFailures() bool {
	return s.RecordsFailures() || slices.ContainsFunc(s.Rules, func(rule *Rule) bool { return s.GetOnFail(rule) == Ratify })
}

func (c checker) checkOnFail(s *Spec) {
	if s.Runs != "" && s.OnFail == Ratify {
		c.Add("/on_fail", "is \"ratify\", which is for one rule, or for a gate without \"runs\". Use \"record\" to let a failed run merge as evidence.")
	}
}
