package report

// AmendmentStep is a stage of the amendment process.
type AmendmentStep string

// The steps of an amendment.
const (
	Proposed  AmendmentStep = "proposed"
	Withdrawn AmendmentStep = "withdrawn"
	Applied   AmendmentStep = "applied"
)

// Amendment describes the effects of a proposal or a flip.
type Amendment struct {
	Gate   string        `json:"gate"`
	ID     string        `json:"id,omitempty"`
	Reason string        `json:"reason,omitempty"`
	Step   AmendmentStep `json:"step"`
	// TextOnly is set when the proposal has no patch, so the flip cannot be verified against it.
	TextOnly bool     `json:"prose,omitzero"`
	Effects  []Effect `json:"effects,omitempty"`
	// Reevaluations lists the committed runs whose verdict would differ under the amended gate. Their recorded verdicts
	// do not change.
	Reevaluations []Reevaluation `json:"rejudged,omitempty"`
}

// EffectKind is the direction of one difference between two versions of a gate.
type EffectKind string

// The kinds of effect. Only Tightens, Adds and Describes leave a gate at least as strict.
const (
	Tightens  EffectKind = "tightens"
	Adds      EffectKind = "adds"
	Describes EffectKind = "describes" // free text only
	Loosens   EffectKind = "loosens"
	Demotes   EffectKind = "demotes" // a bound is removed, so its metric is only reported
	Retires   EffectKind = "retires"
	Changes   EffectKind = "changes" // neither direction can be proved
)

// Effect is one difference between two versions of a gate.
type Effect struct {
	Kind EffectKind `json:"kind"`
	// Subject identifies the setting that differs, such as "geometry: pairs_c2st" or "seeds".
	Subject string `json:"subject"`
	Before  string `json:"before,omitempty"`
	After   string `json:"after,omitempty"`
}

// Reevaluation is a committed run's recorded and amended verdict on one rule, or on the gate if Rule is empty.
type Reevaluation struct {
	Run             string  `json:"run"`
	Rule            string  `json:"rule,omitempty"`
	RecordedVerdict Outcome `json:"was"`
	AmendedVerdict  Outcome `json:"would_be"`
}
