package report

// Interval is the result of an `interval` metric, or the part of a `difference` that estimates the
// change, at one seed in one group.
type Interval struct {
	// Name is the `interval` or `difference`; its values are in Run.Values as Name.FIELD.
	Name string `json:"name"`
	// Metric is the wrapped metric, as `name` or `name.field`.
	Metric string `json:"metric"`
	Seed   *int   `json:"seed"`
	Group  Group  `json:"group"`
	// Gated is set if a rule reads a field of Name in this group.
	Gated bool `json:"gated"`
	// Method is t, delong or bootstrap.
	Method string `json:"method"`
	// Level is the joint confidence level of Family intervals.
	Level   float64 `json:"level"`
	Family  int     `json:"family"`
	Cluster string  `json:"cluster,omitempty"`
	// RowCount is the number of rows in the group from which the values are computed.
	RowCount int `json:"rows"`
	// Value is candidate minus baseline in a Comparison.
	Value Number `json:"value"`
	Low   Number `json:"low"`
	High  Number `json:"high"`
}

// Comparison is the result of a `difference` metric at one seed in one group.
type Comparison struct {
	Interval
	BaselineTable string `json:"baseline_table"`
	// Direction is higher or lower, whichever is better. It is empty if the metric declares none.
	Direction string `json:"direction,omitempty"`
	// MissingRowCount is the number of rows of the frozen table, over all groups, that the baseline does not have.
	MissingRowCount int    `json:"rows_missing"`
	Candidate       Number `json:"candidate"`
	Baseline        Number `json:"baseline"`
	PValue          Number `json:"p_value"`
	// MDE is the minimum detectable effect at 80% power.
	MDE Number `json:"mde"`
	// Significant is set if PValue is at most (1 − Level) / Family, or if the change exceeds the width of the baseline's interval.
	Significant bool `json:"significant"`
	// Units is set for a mean over units that has a direction.
	Units *UnitChanges `json:"units,omitempty"`
}

// UnitChanges counts the units on which the candidate is better than, worse than and equal to the baseline.
type UnitChanges struct {
	Wins   int `json:"wins"`
	Losses int `json:"losses"`
	Ties   int `json:"ties"`
	// WinIDs and LossIDs each identify up to 20 units, largest change first. They are untrusted
	// text, and are empty if the comparison reads a restricted table.
	WinIDs  []string `json:"win_ids,omitempty"`
	LossIDs []string `json:"loss_ids,omitempty"`
}
