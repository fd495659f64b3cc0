package report

// NoiseFloor contains the metric values between two samples of real data under one gate.
type NoiseFloor struct {
	Format int    `json:"format"`
	Gate   string `json:"gate"`
	// File is the floor file's path from the repository's root.
	File  string `json:"file"`
	Seeds []int  `json:"seeds"`
	// SampleFraction is the fraction of the real table's units in each sample. EvaluationFraction is the fraction that
	// candidates are compared with.
	SampleFraction     float64         `json:"share"`
	EvaluationFraction float64         `json:"judged_share"`
	Floors             []*FieldFloor   `json:"floors"`
	Skipped            []SkippedMetric `json:"skipped"`
	// Bounds contains the gate's existing bounds, evaluated on the floor.
	Bounds []FloorBound `json:"bounds"`
	// BiasedClassifiers lists the classifiers that distinguish two samples of real data.
	BiasedClassifiers []BiasedClassifier `json:"off_chance"`
	// Rules is YAML to paste into the gate, with bounds K standard deviations from the mean.
	Rules string  `json:"rules"`
	K     float64 `json:"k"`
}

// FieldFloor is the floor of one result in one group.
type FieldFloor struct {
	// Key identifies the entry in the floor file.
	Key    string    `json:"key"`
	Metric string    `json:"metric"`
	Group  Group     `json:"group"`
	Mean   float64   `json:"mean"`
	SD     float64   `json:"sd"`
	Values []float64 `json:"values"`
	// Suggested is the bound on this result in NoiseFloor.Rules, if any.
	Suggested *Limits `json:"suggested,omitempty"`
}

// SkippedMetric is a result that has no floor.
type SkippedMetric struct {
	Metric string `json:"metric"`
	Reason string `json:"reason"`
}

// FloorBound is one of a gate's bounds, with real data as the candidate.
type FloorBound struct {
	Rule     string `json:"rule"`
	Key      string `json:"key"`
	Limits   Limits `json:"limits"`
	OverMean bool   `json:"over_mean,omitzero"`
	// PassProbability is the probability of passing the rule if this were its only bound.
	PassProbability PassProbability `json:"chance"`
	WithinNoise     bool            `json:"inside_noise"`
}

// BiasedClassifier is a classifier whose mean AUC on real data is far from 0.5.
type BiasedClassifier struct {
	Key  string  `json:"key"`
	Mean float64 `json:"mean"`
	// UnitColumn is the unit column, if any, whose rows the metric splits across folds. GroupedFoldsMean is the floor
	// when all rows of a unit are in one fold.
	UnitColumn       string `json:"folds_by,omitempty"`
	GroupedFoldsMean Number `json:"by_unit"`
	// HasUnitLeakage is set if GroupedFoldsMean is near 0.5, or much nearer to it than Mean.
	HasUnitLeakage bool `json:"recognises"`
}
