package report

// Outcome is the verdict on a run, a rule, a bound or a seed. Only Passed passes.
type Outcome string

// Values of Outcome.
const (
	Passed       Outcome = "pass"
	Failed       Outcome = "fail"
	Inconclusive Outcome = "inconclusive"
	Errored      Outcome = "error"
	// Unscored is the verdict on a valid run whose query has no answer.
	Unscored Outcome = "not_scored"
)

// IsKnown reports whether o is the result of applying the rules.
func (o Outcome) IsKnown() bool { return o != Errored && o != Unscored }

// Basis is the origin of a value: recomputed from the data, or reported by the run.
type Basis string

// The bases of a value.
const (
	Recomputed Basis = "recomputed"
	AsReported Basis = "reported"
	// Aggregated is computed from per-sample scores that the run supplies, not from its outputs.
	Aggregated Basis = "aggregated"
)

// IsComputed reports whether Gatekeeper computed the value from a table.
func (b Basis) IsComputed() bool { return b == Recomputed || b == Aggregated }

// Group maps a value's `by` columns, and `treatment` and `control` for a contrast, to a string or a float64.
type Group map[string]any

// Run is the result of evaluating one run under one gate.
type Run struct {
	Gate string `json:"gate"`
	// Run is the run file's path. It is empty for a gate without `runs`.
	Run      string  `json:"run"`
	Verdict  Outcome `json:"verdict"`
	Selected *string `json:"selected"`
	// Claimed is the verdict reported in the run file, if any.
	Claimed *bool `json:"claimed,omitempty"`
	// Claims counts the values, verdicts and selections in the run file that were compared with recomputed ones.
	Claims CheckCounts `json:"claims,omitzero"`
	// UnfrozenColumns lists, by table, the columns that a candidate chose although they should come from the frozen table.
	UnfrozenColumns map[string][]string `json:"unfrozen_columns,omitempty"`
	// Commit is the commit recorded in the run file, expanded to the full SHA if it was resolved.
	Commit     string `json:"commit,omitempty"`
	Attempt    int    `json:"attempt,omitzero"`
	Supersedes string `json:"supersedes,omitempty"`
	// Unchanged is set for a gate without `runs` whose definition and inputs are provably the base's.
	Unchanged bool `json:"unchanged,omitzero"`
	// Withheld is set if the run reads a hidden table. Rules is then empty, and Values has only the run's claims.
	Withheld bool    `json:"withheld,omitzero"`
	Query    *Query  `json:"query,omitempty"`
	Rules    []Rule  `json:"rules"`
	Values   []Value `json:"values"`
	// ValuesSHA256 replaces Values and Rules in a ledger entry that would exceed the size limit.
	ValuesSHA256 string `json:"values_sha256,omitempty"`
	// Since is the last rules revision that changed how this gate's values are computed.
	Since RulesRevision `json:"-"`
	// Diagnostics contains the values of seeds outside the gate's list. They never affect the verdict.
	Diagnostics []Value  `json:"diagnostics,omitempty"`
	Inputs      []Input  `json:"inputs,omitempty"`
	Series      []Series `json:"series,omitempty"`
	// Intervals and Comparisons describe the `interval` and `difference` metrics at the listed seeds.
	Intervals   []Interval   `json:"intervals,omitempty"`
	Comparisons []Comparison `json:"comparisons,omitempty"`
}

// Rule is the verdict on one rule.
type Rule struct {
	Name    string  `json:"name"`
	Verdict Outcome `json:"verdict"`
	// OnFail is set if the rule's on_fail is "ratify" or differs from the gate's.
	OnFail        string `json:"on_fail,omitempty"`
	SeedsPassed   int    `json:"seeds_passed"`
	SeedsRequired int    `json:"seeds_needed"`
	// OverMean is set when the bounds apply to the mean across seeds instead of to each seed.
	OverMean bool `json:"over_mean,omitzero"`
	// Seeds contains each seed's combined outcome on all of the rule's bounds.
	Seeds  []SeedOutcome `json:"seeds,omitempty"`
	Bounds []Bound       `json:"bounds"`
	// Choices lists the options of a `select` rule, best first.
	Choices []Choice `json:"choices,omitempty"`
	// PassProbability is the probability that a similar run passes the rule. It is set for a borderline result.
	PassProbability *PassProbability `json:"chance,omitempty"`
}

// SeedOutcome is one seed's outcome on a rule or a bound.
type SeedOutcome struct {
	Seed    int     `json:"seed"`
	Verdict Outcome `json:"verdict"`
}

// Limits are the thresholds that a value must satisfy.
type Limits struct {
	Min    *float64 `json:"min,omitempty"`
	Max    *float64 `json:"max,omitempty"`
	Above  *float64 `json:"above,omitempty"`
	Below  *float64 `json:"below,omitempty"`
	Near   *float64 `json:"near,omitempty"`
	Within *float64 `json:"within,omitempty"`
}

// Bound is the result of comparing one metric, in one group, with its limits.
type Bound struct {
	Metric string `json:"metric"`
	Group  Group  `json:"group"`
	Limits Limits `json:"limits"`
	// InconclusiveIf is set if satisfying Limits makes the rule inconclusive.
	InconclusiveIf bool    `json:"inconclusive_if,omitzero"`
	Basis          Basis   `json:"basis"`
	Verdict        Outcome `json:"verdict"`
	// Value determines Verdict: it is the mean across seeds, or the value of the seed that ranks `at_least`.
	// Reported is the same statistic of the run's reported values.
	Value    Number `json:"value"`
	Reported Number `json:"reported"`
	// Margin is Value's distance inside the nearest limit; it is negative outside.
	Margin Number        `json:"margin"`
	Seeds  []SeedOutcome `json:"seeds,omitempty"`
	// Diagnostics contains the outcome at each seed that the rule does not list.
	Diagnostics []SeedOutcome `json:"diagnostics,omitempty"`
	// StandardErrors is the margin of the mean across seeds, in its standard errors.
	StandardErrors *float64 `json:"standard_errors,omitempty"`
	// PairsRequired is the estimated number of pairs that would make an inconclusive difference conclusive.
	PairsRequired int `json:"pairs_needed,omitzero"`
	// RequiresReplicates is set if no number of pairs would, because the replicates differ too much.
	RequiresReplicates bool   `json:"replicates_needed,omitzero"`
	Floor              *Floor `json:"floor,omitempty"`
}

// Floor is the mean and standard deviation of a metric between two samples of real data.
type Floor struct {
	Mean float64 `json:"mean"`
	SD   float64 `json:"sd"`
}

// PassProbability estimates the probability that a similar run passes a rule.
type PassProbability struct {
	SeedCount int    `json:"seeds"` // the sample size, including diagnostic seeds
	Normal    Number `json:"normal"`
	Empirical Number `json:"counted"`
}

// Choice is one option of a `select` rule, with the score of its worst group.
type Choice struct {
	Name            string `json:"name"`
	Eligible        bool   `json:"eligible"`
	WorstGroupScore Number `json:"worst"`
}

// Value is one metric at one seed in one group.
type Value struct {
	Metric     string `json:"metric"`
	Seed       *int   `json:"seed"`
	Group      Group  `json:"group"`
	Gated      bool   `json:"gated"`
	Basis      Basis  `json:"basis"`
	Recomputed Number `json:"recomputed"`
	Reported   Number `json:"reported"`
	// Approximate is set if Recomputed depends on a probability distribution, whose last digits may vary by CPU.
	Approximate bool `json:"approximate,omitzero"`
	// Misreported is set when Reported differs from Recomputed.
	Misreported bool `json:"misreported,omitzero"`
	// BelowMinRows is set if the value is not gated because its group has too few rows.
	BelowMinRows bool `json:"below_min_rows,omitzero"`
	// Reason explains why the value is null.
	Reason string `json:"reason,omitempty"`
}

// Input is a file that a verdict was computed from.
type Input struct {
	Table  string `json:"table,omitempty"`
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
	// Origin is git, sealed, data_directory, artifact or regenerated. It is empty in the reports of v1.0.
	Origin string `json:"origin,omitempty"`
	// External is set for a file read from a data directory instead of git.
	External bool `json:"external,omitzero"`
	AtBase   bool `json:"at_base,omitzero"`
}

// SeriesKind determines the meaning of a series' X and Y.
type SeriesKind string

// The kinds of series.
const (
	Reliability SeriesKind = "reliability" // per bin: X is the mean score, Y the event rate
	Quantiles   SeriesKind = "quantiles"   // per level: X is real, Y the candidate
	Drift       SeriesKind = "drift"       // one item, named by Name: X is the period, Y the distance
	Ranking     SeriesKind = "ranking"     // Labels in order of Y, highest first

	ROC             SeriesKind = "roc"              // per threshold: X is the false positive rate, Y the recall
	PrecisionRecall SeriesKind = "precision_recall" // per threshold: X is the recall, Y the precision
	Confusion       SeriesKind = "confusion"        // Labels are the classes; Y has one row of cells per true class, null if suppressed
)

// Series contains aggregates for a plot or a ranking, never a table's rows.
type Series struct {
	Metric string     `json:"metric"`
	Kind   SeriesKind `json:"kind"`
	Name   string     `json:"name,omitempty"`
	Seed   *int       `json:"seed"`
	Group  Group      `json:"group"`
	Labels []string   `json:"labels,omitempty"`
	X      []Number   `json:"x,omitempty"`
	Y      []Number   `json:"y"`
}
