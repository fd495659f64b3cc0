package boost

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"testing"
)

// The digest is this package's output, so it checks reproducibility, not correctness: it fails if the
// CPU, compiler or core count changes any bit.
func TestResultsAreBitwiseReproducible(t *testing.T) {
	const expected = "72a415ceb14a23f4995954e2f16eba9a20afd4c97381fb1cf1b0f56addc3df6c"
	digest := sha256.New()
	for _, r := range []sampleSpec{
		{Rows: [2]int{500, 450}, Columns: "shfsh", Shift: 0.0625, Weights: "extreme", Units: 90},
		{Rows: [2]int{7000, 6500}, Columns: "sh", Weights: "uneven"},
	} {
		reference, candidate := r.generateSamples()
		for _, version := range []Version{Sklearn18, Sklearn19} {
			auc, err := ComputeTwoSampleAUC(t.Context(), reference, candidate, Options{Version: version})
			if err != nil {
				t.Fatal(err)
			}
			probabilities, err := PredictProbabilities(t.Context(), reference, candidate, Options{Version: version})
			if err != nil {
				t.Fatal(err)
			}
			if err := binary.Write(digest, binary.LittleEndian, append(probabilities, auc)); err != nil {
				t.Fatal(err)
			}
		}
	}
	if got := fmt.Sprintf("%x", digest.Sum(nil)); got != expected {
		t.Errorf("digest %s, expected %s", got, expected)
	}
}
