package report

// RulesRevision numbers the sets of checking rules. It increases with each release that can give
// another verdict on the same change, so that an audit can tell a fixed defect from a forged entry.
// A revision marks its new findings with Finding.AddedIn and its changed values with Run.Since, and lists
// the codes that it relaxes in the audit package.
type RulesRevision int

// The revisions. That of v1.0 is 0. docs/audit.md lists what each one changed.
const (
	Revision1            RulesRevision = 1
	CurrentRulesRevision               = Revision1
)

// AddedIn returns f with Since set to revision. Earlier rules revisions do not report this finding with the same subject.
func (f Finding) AddedIn(revision RulesRevision) Finding {
	f.Since = revision
	return f
}
