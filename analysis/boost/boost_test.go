package boost

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestScoresMatchScikitLearn(t *testing.T) {
	for _, version := range []Version{Sklearn18, Sklearn19} {
		records := readOracle[[]struct {
			Spec          sampleSpec `json:"recipe"`
			AUC           float64    `json:"auc"`
			Probabilities [6]float64 `json:"probabilities"`
		}](t, fmt.Sprintf("sklearn-%s.json", version))
		for _, expected := range records {
			t.Run(string(version)+" "+expected.Spec.Name, func(t *testing.T) {
				reference, candidate := expected.Spec.generateSamples()
				options := Options{expected.Spec.Seed, version}
				auc, err := ComputeTwoSampleAUC(t.Context(), reference, candidate, options)
				if err != nil || !(math.Abs(auc-expected.AUC) < 1e-12) {
					t.Errorf("AUC = %v, %v; expected %v", auc, err, expected.AUC)
				}
				probabilities, err := PredictProbabilities(t.Context(), reference, candidate, options)
				if err != nil {
					t.Fatal(err)
				}
				for i, probability := range expected.Probabilities {
					row := i * (len(probabilities) - 1) / 5
					if !(math.Abs(probabilities[row]-probability) < 1e-12) {
						t.Errorf("row %d has probability %v, expected %v", row, probabilities[row], probability)
					}
				}
			})
		}
	}
}

var defaultSpec = sampleSpec{Rows: [2]int{400, 400}, Columns: "shf", Shift: 0.0625, Weights: "uneven"}

func TestUndefinedScoreReportsReason(t *testing.T) {
	withSizes := func(reference, candidate, units int) func(r, c *Sample) {
		return func(r, c *Sample) {
			*r, *c = sampleSpec{Rows: [2]int{reference, candidate}, Columns: "s", Weights: "uneven", Units: units}.generateSamples()
		}
	}
	for _, test := range []struct {
		reason string
		mutate func(reference, candidate *Sample)
	}{
		{"the real sample has no rows", withSizes(0, 100, 0)},
		{"the candidate sample has 4", withSizes(100, 4, 0)},
		{"needs 40 training rows to make one split, and has 39", withSizes(25, 24, 0)},
		{"too few units with a positive weight", withSizes(100, 100, 4)},
		{"the candidate sample's weights are all zero", func(_, c *Sample) { clear(c.Weights) }},
		{"the candidate sample has too few rows with a positive weight", func(_, c *Sample) { clear(c.Weights[4:]) }},
		{"must not be negative", func(r, _ *Sample) { r.Weights[3] = -1 }},
		{"finite sum", func(r, _ *Sample) { r.Weights[3] = math.NaN() }},
		{"finite sum", func(r, _ *Sample) { r.Weights[3], r.Weights[4] = 1e308, 1e308 }},
		{"not a finite number", func(_, c *Sample) { c.Columns[1][7] = math.NaN() }},
		{"not a finite number", func(r, _ *Sample) { r.Columns[2][7] = math.Inf(-1) }},
		{"at most 1000 columns", func(r, c *Sample) {
			r.Columns, c.Columns = slices.Repeat(r.Columns[:1], 1001), slices.Repeat(c.Columns[:1], 1001)
		}},
	} {
		reference, candidate := defaultSpec.generateSamples()
		test.mutate(&reference, &candidate)
		_, err := ComputeTwoSampleAUC(t.Context(), reference, candidate, Options{})
		if cause, ok := errors.AsType[*UndefinedError](err); !ok || !strings.Contains(cause.Reason, test.reason) {
			t.Errorf("got %v, expected an undefined score because %q", err, test.reason)
		}
	}
}

func TestProbabilitiesRequireValidationRows(t *testing.T) {
	large, singleRowCandidate := sampleSpec{Rows: [2]int{10_000, 1}, Columns: "s", Weights: "uneven"}.generateSamples()
	sparse, sparseCandidate := sampleSpec{Rows: [2]int{6000, 6000}, Columns: "s", Weights: "uneven"}.generateSamples()
	clear(sparse.Weights[1:])
	clear(sparseCandidate.Weights[1:])
	for reason, pair := range map[string][2]Sample{
		"2 rows in each sample":   {large, singleRowCandidate},
		"both train and validate": {sparse, sparseCandidate},
	} {
		_, err := PredictProbabilities(t.Context(), pair[0], pair[1], Options{})
		if cause, ok := errors.AsType[*UndefinedError](err); !ok || !strings.Contains(cause.Reason, reason) {
			t.Errorf("got %v, expected an undefined score because %q", err, reason)
		}
	}
}

func TestInvalidArgumentsAreNotUndefinedErrors(t *testing.T) {
	for name, mutate := range map[string]func(*Sample, *Options){
		"a missing column":    func(s *Sample, _ *Options) { s.Columns = s.Columns[1:] },
		"a short column":      func(s *Sample, _ *Options) { s.Columns[1] = s.Columns[1][1:] },
		"units in one sample": func(s *Sample, _ *Options) { s.Units = make([]int32, len(s.Weights)) },
		"an unknown version":  func(_ *Sample, o *Options) { o.Version = "1.7" },
	} {
		reference, candidate := defaultSpec.generateSamples()
		var options Options
		mutate(&candidate, &options)
		_, err := ComputeTwoSampleAUC(t.Context(), reference, candidate, options)
		if _, isUndefined := errors.AsType[*UndefinedError](err); err == nil || isUndefined {
			t.Errorf("%s: error = %#v, expected an input error", name, err)
		}
	}
}

func TestCancellationStopsAFit(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	reference, candidate := defaultSpec.generateSamples()
	if _, err := ComputeTwoSampleAUC(ctx, reference, candidate, Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("ComputeTwoSampleAUC error = %v, expected context.Canceled", err)
	}
}

func TestSamplesAreNotModified(t *testing.T) {
	groupedSampleSpec := defaultSpec
	groupedSampleSpec.Units = 50
	reference, candidate := groupedSampleSpec.generateSamples()
	if _, err := ComputeTwoSampleAUC(t.Context(), reference, candidate, Options{}); err != nil {
		t.Fatal(err)
	}
	if r, c := groupedSampleSpec.generateSamples(); !reflect.DeepEqual([]Sample{r, c}, []Sample{reference, candidate}) {
		t.Error("the samples changed")
	}
}

func TestExtremeValuesAreSeparated(t *testing.T) {
	for _, version := range []Version{Sklearn18, Sklearn19} {
		reference, candidate := defaultSpec.generateSamples()
		for i, value := range reference.Columns[0] {
			reference.Columns[0][i] = -math.MaxFloat64 * (0.75 + value/4)
			candidate.Columns[0][i] = math.MaxFloat64 * (0.75 + value/4)
		}
		if auc, err := ComputeTwoSampleAUC(t.Context(), reference, candidate, Options{Version: version}); err != nil || auc < 0.99 {
			t.Errorf("%s: AUC = %v, %v; expected at least 0.99", version, auc, err)
		}
	}
}

func BenchmarkTwoSampleAUC(b *testing.B) {
	for _, rows := range []int{2_700, 20_000, 200_000} {
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			reference, candidate := sampleSpec{Rows: [2]int{rows, rows}, Columns: "hhf", Weights: "uneven"}.generateSamples()
			for b.Loop() {
				if _, err := ComputeTwoSampleAUC(b.Context(), reference, candidate, Options{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
