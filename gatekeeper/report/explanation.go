package report

// Explanation describes which features a gate's classifier uses to distinguish one run from real data. It contains
// only aggregates.
type Explanation struct {
	Format int    `json:"format"`
	Gate   string `json:"gate"`
	Run    string `json:"run"`
	// Metric is empty if the gate has no classifier, in which case the default classifier was fitted on View.
	Metric    string    `json:"metric"`
	View      string    `json:"view"`
	Seed      int       `json:"seed"`
	Reference Reference `json:"reference"`
	// RowCount is the size of the candidate's sample.
	RowCount int `json:"rows"`
	// Causes are the findings, strongest first.
	Causes []Cause `json:"findings"`
	AUC    float64 `json:"auc"`
	// Floor is the AUC between two samples of the reference. An AUC up to NoiseThreshold is within sampling noise.
	Floor          Floor   `json:"floor"`
	NoiseThreshold float64 `json:"noise"`
	// Columns contains the AUC of each single column. Pairs contains that of all PairCount pairs, or of those
	// whose rank correlations differ most.
	Columns   []SubsetAUC `json:"columns"`
	Pairs     []SubsetAUC `json:"pairs"`
	PairCount int         `json:"pair_count"`
	// ValueColumn is the last value column, which the steps of Rounding, Quantiles and Profiles describe.
	ValueColumn string         `json:"value"`
	Rounding    []RoundedAUC   `json:"rounding"`
	Heaping     []Heaping      `json:"heaping"`
	Quantiles   []QuantilePair `json:"quantiles"`
	Profiles    []Profile      `json:"surest"`
	// Classifiers contains the gate's other classifiers.
	Classifiers []Classifier   `json:"other_classifiers"`
	Comparison  *RunComparison `json:"other,omitempty"`
}

// ReferenceKind identifies the real rows that a candidate was compared with.
type ReferenceKind string

// The kinds of reference.
const (
	TrainingSplit ReferenceKind = "training"
	ExplicitFile  ReferenceKind = "file"
	Holdout       ReferenceKind = "holdout"
)

// Reference is the real sample of an explanation.
type Reference struct {
	Kind     ReferenceKind `json:"kind"`
	Path     string        `json:"path"`
	RowCount int           `json:"rows"`
	// CopiedColumns lists the weight and covariate columns that are missing from the candidate and were copied from the
	// holdout rows.
	CopiedColumns []string `json:"borrowed,omitempty"`
}

// CauseKind is a way in which a candidate differs from real data.
type CauseKind string

// The kinds of cause. Each comment defines the statistic in Real and Candidate.
const (
	Zeros       CauseKind = "zeros"       // the fraction of zeros
	Shifted     CauseKind = "level"       // the fraction above the real median
	UpperTail   CauseKind = "upper_tail"  // the fraction above a high real quantile
	LowerTail   CauseKind = "lower_tail"  // the fraction below a low real quantile
	Rounding    CauseKind = "rounding"    // the fraction of multiples of Step
	Shape       CauseKind = "shape"       // none: only the column's AUC detects it
	Dependence  CauseKind = "dependence"  // the rank correlation, or none if only the pair's AUC detects it
	Combination CauseKind = "combination" // none: only the AUC of all columns detects it
)

// Cause is one finding of an explanation.
type Cause struct {
	Kind    CauseKind `json:"kind"`
	Columns []string  `json:"columns"`
	// AUC is the AUC of a classifier fitted on Columns only.
	AUC Number `json:"auc"`
	SampleStatistics
	StandardErrors Number  `json:"standard_errors"`
	Step           float64 `json:"step,omitzero"`
	// SimilarColumns lists the columns of other window steps that have the same defect.
	SimilarColumns [][]string `json:"also,omitempty"`
}

// SubsetAUC is the AUC of a classifier fitted on a subset of the columns.
type SubsetAUC struct {
	Columns []string `json:"columns"`
	AUC     float64  `json:"auc"`
}

// RoundedAUC is the AUC after the candidate's values are rounded to a step.
type RoundedAUC struct {
	Step float64 `json:"step"`
	AUC  float64 `json:"auc"`
}

// SampleStatistics is one statistic of the real sample and of the candidate sample.
type SampleStatistics struct {
	Real      Number `json:"real"`
	Candidate Number `json:"candidate"`
}

// Heaping contains a value column's fractions of non-integers, of multiples of Step (Round) and of distinct
// values.
type Heaping struct {
	Column     string           `json:"column"`
	Step       float64          `json:"step"`
	NonInteger SampleStatistics `json:"non_integer"`
	Round      SampleStatistics `json:"round"`
	Distinct   SampleStatistics `json:"distinct"`
	// DistinctAtEqualSize is the expected Distinct if the larger sample is reduced to the size of the smaller.
	DistinctAtEqualSize SampleStatistics `json:"distinct_at_equal_size"`
}

// QuantilePair is one quantile of both samples.
type QuantilePair struct {
	Percent int `json:"percent"`
	SampleStatistics
}

// Profile summarizes a set of rows: the candidate's top decile by classifier score, its other rows, or the real
// rows.
type Profile struct {
	Name     string `json:"name"`
	RowCount int    `json:"rows"`
	// Quantiles are at ProfilePercents.
	Quantiles [len(ProfilePercents)]Number `json:"quantiles"`
	// PositiveFraction is the fraction of rows above zero at both ends of the window. LogAutocorrelation is the
	// correlation of the logarithms of those two values.
	PositiveFraction   Number `json:"positive"`
	LogAutocorrelation Number `json:"persistence"`
}

// ProfilePercents are the levels of a profile's quantiles.
var ProfilePercents = [...]int{10, 25, 50, 75, 90}

// Classifier is another classifier's AUC on the same tables.
type Classifier struct {
	Metric string `json:"metric"`
	AUC    Number `json:"auc"`
}

// Similarity classifies the relation between two candidates' defects.
type Similarity string

// The results of comparing two candidates.
const (
	DifferentDefects Similarity = "different"
	SameDefect       Similarity = "same"
	SharedDefect     Similarity = "shared" // partly the same, or of a different magnitude
	OnlyFirst        Similarity = "only_first"
	OnlySecond       Similarity = "only_other"
	NoDefect         Similarity = "neither"
)

// RunComparison compares the run with a second one.
type RunComparison struct {
	Run string `json:"run"`
	// AUC is that of the second run against the reference. BetweenRunsAUC is that of one run against the other.
	AUC            float64    `json:"auc"`
	BetweenRunsAUC float64    `json:"between"`
	Similarity     Similarity `json:"defects"`
	Causes         []Cause    `json:"findings"`
}
