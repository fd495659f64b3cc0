package metric

import (
	"errors"
)

// Direction states which values of a field are better. It is empty if neither is.
type Direction string

// The directions.
const (
	Higher Direction = "higher"
	Lower  Direction = "lower"
)

// Sign returns 1 for Higher, -1 for Lower, and otherwise 0.
func (d Direction) Sign() float64 {
	switch d {
	case Higher:
		return 1
	case Lower:
		return -1
	}
	return 0
}

// Scale is a field's direction and perfect score. Perfect is nil if there is none.
type Scale struct {
	Direction Direction
	Perfect   *float64
}

// The scales of most kinds.
var (
	ScoreScale = Scale{Higher, new(1.0)}
	LossScale  = Scale{Lower, new(0.0)}
)

// ScaleOptions contains the options of the kinds whose scale the contract declares.
type ScaleOptions struct {
	Range     []float64 `json:"range" doc:"The lowest and highest possible value, as in [0, 1]. The better one is the perfect score."`
	Direction Direction `json:"direction" enum:"higher,lower" doc:"Which values are better."`
}

// ValidateScale returns an error if `range` is malformed.
func (o *ScaleOptions) ValidateScale() error {
	if o.Range != nil && (len(o.Range) != 2 || o.Range[0] >= o.Range[1]) {
		return errors.New("`range` must be two numbers in ascending order, as in [0, 1]")
	}
	return nil
}

// Describe implements Describer.
func (o *ScaleOptions) Describe(string) (p Properties) {
	switch p.Direction = o.Direction; {
	case o.Range == nil:
	case o.Direction == Higher:
		p.Perfect = &o.Range[1]
	case o.Direction == Lower:
		p.Perfect = &o.Range[0]
	}
	return p
}

// Form is the structure of a field, which determines the methods that apply to it.
type Form int

// The forms.
const (
	GeneralForm Form = iota
	MeanForm         // a mean over units
	AUCForm          // a binary ROC AUC
)

// Properties describes a field to `interval` and `difference`. It does not depend on the data.
type Properties struct {
	Scale
	Form       Form
	IsWeighted bool
	// Unit lists the columns that identify a unit. If it is empty, each row is a unit.
	Unit []string
	// DropsValues is set if empty values are excluded. A difference then requires a direction.
	DropsValues bool
	// Unsupported, if set, is the reason why the field cannot be resampled.
	Unsupported string
}

// DescribeMean returns the properties of a mean over rows. weightColumn may be empty.
func DescribeMean(scale Scale, weightColumn string) Properties {
	return Properties{Scale: scale, Form: MeanForm, IsWeighted: weightColumn != ""}
}

// Describer is an Estimator that declares the properties of its fields.
type Describer interface {
	Describe(field string) Properties
}

// Describe returns the properties of field, which are zero unless the kind is a Describer. m must have a valid plan.
func (m *Metric) Describe(field string) Properties {
	if describer, ok := m.Options.(Describer); ok {
		return describer.Describe(field)
	}
	return Properties{}
}
