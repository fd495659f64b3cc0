package audit

import (
	"math"
	"slices"

	"github.com/gatekeeper/gatekeeper/gatekeeper/ledger"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// approximateTolerance is the maximum error of an approximate value: relative, or absolute below 1.
const approximateTolerance = 1e-9

func hasSameValues(recorded, replayed []report.Value) bool {
	return ledger.ComputeValuesDigest(recorded) == ledger.ComputeValuesDigest(alignApproximateValues(recorded, replayed))
}

// alignApproximateValues returns replayed, with each approximate number replaced by the recorded one if that is within
// the tolerance. Only the replay determines which values are approximate, since an entry may be forged.
func alignApproximateValues(recorded, replayed []report.Value) []report.Value {
	if !slices.ContainsFunc(replayed, func(v report.Value) bool { return v.Approximate }) {
		return replayed
	}
	recordedByKey := make(map[numberKey]report.Value, len(recorded))
	for _, v := range recorded {
		recordedByKey[newNumberKey(v, false)] = v
	}
	align := func(number *report.Number, recordedNumber report.Number) {
		if math.Abs(float64(*number-recordedNumber)) <= approximateTolerance*max(1, math.Abs(float64(*number))) {
			*number = recordedNumber
		}
	}
	alignedValues := slices.Clone(replayed)
	for i, v := range alignedValues {
		if other, exists := recordedByKey[newNumberKey(v, false)]; exists && v.Approximate {
			align(&alignedValues[i].Recomputed, other.Recomputed)
			align(&alignedValues[i].Reported, other.Reported)
		}
	}
	return alignedValues
}
