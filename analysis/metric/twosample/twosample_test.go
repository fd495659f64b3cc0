package twosample_test

import (
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/metric/metrictest"
)

func TestClosenessDetectsCopies(t *testing.T) {
	data, err := os.ReadFile("../../../testdata/samples/resampled.json")
	if err != nil {
		t.Fatal(err)
	}
	fixture := metrictest.DecodeJSON[metrictest.OracleFile](t, string(data)).Fixtures[0]
	independentEarnings := fixture.Candidate["earnings"]
	generator := rand.New(rand.NewPCG(1, 2))
	copyExactly := func(x float64) float64 { return x }
	addRelativeNoise := func(x float64) float64 { return x * (1 + 0.01*generator.NormFloat64()) }
	addAbsoluteNoise := func(x float64) float64 { return x + 500*generator.NormFloat64() } // about 1% of the sd
	m := metrictest.ParseMetric(t, `{"compute": "closeness", "view": {"id": "person_id", "period": "year", "step": 2, "window": 2,
		"values": ["earnings"], "covariates": ["age"], "weight": "weight"}}`)
	for _, c := range []struct {
		name          string
		modulus       int // a unit is copied if its id is a multiple of modulus
		copyValue     func(float64) float64
		copied, exact float64
	}{
		{"none", 1000, copyExactly, 0, 0},
		{"all", 1, copyExactly, 1, 1},
		{"all, relative noise", 1, addRelativeNoise, 1, 0},
		{"all, absolute noise", 1, addAbsoluteNoise, 1, 0},
		{"a fifth", 5, copyExactly, 0.2, 0.2},
		{"a fifth, relative noise", 5, addRelativeNoise, 0.2, 0},
		{"a half, absolute noise", 2, addAbsoluteNoise, 0.5, 0},
	} {
		earnings, ids, newIDs := slices.Clone(independentEarnings), slices.Clone(fixture.Real["person_id"]), generator.Perm(601)
		for row, cell := range ids {
			id := int(cell.(float64))
			if id%c.modulus == 0 {
				earnings[row] = c.copyValue(fixture.Real["earnings"][row].(float64))
			}
			ids[row] = float64(newIDs[id])
		}
		fixture.Candidate = metrictest.Columns{"earnings": earnings, "person_id": ids}
		in := fixture.NewInput()
		reference := in.Tables[metric.Real]
		metrictest.ShuffleRows(&in)
		in.Tables[metric.Real] = reference
		output, err := m.Compute(t.Context(), in)
		if err != nil {
			t.Fatal(err)
		}
		if copied, exact := output.Values[0].Number, output.Values[1].Number; !(math.Abs(copied-c.copied) < 0.04 && math.Abs(exact-c.exact) < 0.04) {
			t.Errorf("%s: copied = %v and exact = %v, expected about %v and %v", c.name, copied, exact, c.copied, c.exact)
		}
	}
}

// Each unit has one constant value, from the same distribution in both tables,
// so the AUC exceeds 0.5 only if the classifier memorizes units.
func TestFoldsByPreventsUnitLeakage(t *testing.T) {
	generator := rand.New(rand.NewPCG(3, 4))
	generateColumns := func(getID func(unit int) any) metrictest.Columns {
		columns := metrictest.Columns{}
		for unit := range 100 {
			columns["id"] = append(columns["id"], slices.Repeat([]any{getID(unit)}, 25)...)
			columns["x"] = append(columns["x"], slices.Repeat([]any{generator.NormFloat64()}, 25)...)
		}
		return columns
	}
	in := metrictest.Fixture{
		Real:      generateColumns(func(unit int) any { return float64(unit) }),
		Candidate: generateColumns(func(unit int) any { return string(rune('Ā' + unit)) }),
	}.NewInput()
	computeAUC := func(keys string) float64 {
		output, err := metrictest.ParseMetric(t, `{"compute": "c2st_auc", "view": {"values": ["x"]}`+keys+`}`).Compute(t.Context(), in)
		if err != nil {
			t.Fatal(err)
		}
		return output.Values[0].Number
	}
	if byRow, byUnit := computeAUC(""), computeAUC(`, "folds_by": "id"`); !(byRow > 0.7 && math.Abs(byUnit-0.5) < 0.1) {
		t.Errorf("AUC = %v with folds by row and %v by unit, expected over 0.7 and about 0.5", byRow, byUnit)
	}
}

func TestQuantileSeriesSuppressesExtremeLevelsAndSmallSamples(t *testing.T) {
	m := metrictest.ParseMetric(t, `{"compute": "tail", "view": {"values": ["x"]}}`)
	for rowCount, expected := range map[int]string{99: "", 100: "20% 80%", 400: "5% 95%", 2000: "5% 99%"} {
		fixture := metrictest.Fixture{Real: metrictest.Columns{}, Candidate: metrictest.Columns{}}
		for row := range rowCount {
			fixture.Real["x"], fixture.Candidate["x"] = append(fixture.Real["x"], float64(row)), append(fixture.Candidate["x"], float64(2*row))
		}
		output, err := m.Compute(t.Context(), fixture.NewInput())
		actual := ""
		for _, s := range output.Series {
			actual = s.Labels[0] + " " + s.Labels[len(s.Labels)-1]
			if i := slices.Index(s.Labels, "50%"); math.Abs(s.X[i]-float64(rowCount-1)/2) > 1e-9 || s.Y[i] != 2*s.X[i] {
				t.Errorf("%d rows: got medians %v and %v", rowCount, s.X[i], s.Y[i])
			}
		}
		if actual != expected || err != nil {
			t.Errorf("%d rows: got levels %q, %v, expected %q", rowCount, actual, err, expected)
		}
	}
}
