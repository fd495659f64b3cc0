package report

// Score is the result of scoring one run without checking its history.
type Score struct {
	Format  int    `json:"format"`
	Version string `json:"version"`
	// Verdict is Passed only if the run passes every gate, and its reported values and digests are correct.
	Verdict  Outcome     `json:"verdict"`
	Findings []Finding   `json:"findings"`
	Digests  CheckCounts `json:"digests"`
	// Gates contains the gate of each element of Runs.
	Gates []Gate `json:"gates"`
	Runs  []Run  `json:"runs"`
}
