package report

// Rerun is the result of recomputing some seeds of a run.
type Rerun struct {
	Format int         `json:"format"`
	Seeds  []RerunSeed `json:"seeds"`
	// Report is the result of checking the change again.
	Report *Report `json:"report"`
}

// RerunSeed is one seed of one run, recomputed from the data.
type RerunSeed struct {
	Gate string `json:"gate"`
	Run  string `json:"run"`
	// Commit contains the run: it is the head, or the commit that merged the run.
	Commit string `json:"commit"`
	Seed   int    `json:"seed"`
	// Diagnostic is set for a seed outside the gate's list. It never changes the verdict.
	Diagnostic bool `json:"diagnostic"`
	// Seedless is set if no value of the gate depends on the seed.
	Seedless bool    `json:"seedless,omitzero"`
	Values   []Value `json:"values"`
	// ValuesSHA256 replaces Values in a ledger entry that would exceed the size limit.
	ValuesSHA256 string `json:"values_sha256,omitempty"`
	// PreviousValues contains the same values from an earlier verdict, if one exists.
	PreviousValues []Value `json:"first,omitempty"`
	// MissingFiles lists the paths that must be added before the seed can be computed.
	MissingFiles []string `json:"needs,omitempty"`
	// Errors lists the errors that prevented computing a seed whose files exist.
	Errors []string `json:"problems,omitempty"`
	// Rules contains the run's rules, with the results of every requested seed.
	Rules []Rule `json:"rules,omitempty"`
	// Regenerated is set if the seed's files were regenerated.
	Regenerated *Regenerated `json:"regenerated,omitempty"`
}

// Reproduction classifies how closely a regenerated seed matches the committed one.
type Reproduction string

// The reproduction levels.
const (
	SameBytes       Reproduction = "same_bytes"
	SameValues      Reproduction = "same_values"
	DifferentValues Reproduction = "other_values"
	NotRegenerated  Reproduction = "not_made"
)

// IsReproduced reports whether the regenerated seed has the committed bytes or values.
func (l Reproduction) IsReproduced() bool { return l == SameBytes || l == SameValues }

// Regenerated is the comparison of a seed's regenerated files with its committed files.
type Regenerated struct {
	Reproduction Reproduction `json:"reproduction"`
	// Errors has one message for each missing or unreadable file.
	Errors []string `json:"problems,omitempty"`
	// Changed contains the values that differ from those of the committed files.
	Changed []ChangedValue `json:"changed,omitempty"`
}

// ChangedValue is a value that differs between the committed and the regenerated files.
type ChangedValue struct {
	Metric      string `json:"metric"`
	Group       Group  `json:"group"`
	Committed   Number `json:"committed"`
	Regenerated Number `json:"regenerated"`
}
