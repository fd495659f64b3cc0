package expression

import (
	"math"
	"slices"
	"strings"
	"testing"
)

func evaluateSource(source string) (float64, error) {
	constants := map[string]any{
		"cap":   250.0,
		"index": map[string]any{"2000": 2.0, "2001": 1.5, "2002": 1.0, "2003": 1.0},
		"rates": map[string]any{"F": 0.5, "M": 0.25, "bands": []any{0.9, 0.3, 0.1}},
		"mixed": []any{1.0, "a"},
	}
	values := map[string]Value{
		"pay":      NewList([]float64{100, 0, 400, 200}),
		"year":     NewList([]float64{2000, 2001, 2002, 2003}),
		"sex":      NewTexts([]string{"F", "F", "M", "F"}),
		"cell":     NewText("M"),
		"auc":      NewNumber(0.75),
		"gap.ks":   NewNumber(0.25),
		"missing":  NewNumber(math.NaN()),
		"infinity": NewNumber(math.Inf(1)),
		"with_nan": NewList([]float64{1, math.NaN(), 3}),
		"infinite": NewList([]float64{1, math.Inf(1)}),
		"empty":    NewList(nil),
	}
	program, err := Compile(source, constants)
	if err != nil {
		return 0, err
	}
	var arguments []Value
	for _, name := range program.Names() {
		arguments = append(arguments, values[name])
	}
	return program.NewEvaluator().Eval(arguments)
}

func TestEvalComputesValues(t *testing.T) {
	for source, expected := range map[string]float64{
		"auc - gap.ks":                              0.5,
		"gap['ks'] * 2":                             0.5,
		"7 / 2 + -7 % 3 + 2 ** 3 + 4 ^ .5":          15.5,
		"abs(log(mean(pay) / 175 / 2))":             math.Ln2,
		"exp(1)":                                    math.E,
		"mean(top(min(pay, cap) * index[year], 2))": 225,
		"sum(top(pay, 10)) / 10":                    70,
		"top(pay, 3)[0] + pay[-1]":                  600,
		"mean(pay[pay > 0 and year != 2002])":       150,
		"sum(pay > 0 ? log(pay / 100) : 0)":         3 * math.Ln2,
		"sum(pay > 0 and log(pay) > 5)":             2,
		"sum(not (pay > 0) or year >= 2003)":        2,
		"sum(sex == 'F') + sum(sex != 'F') * 10":    13,
		"sum(rates[sex]) + rates[cell] + rates.F":   2.5,
		"rates[first(sex)] + last(pay)":             200.5,
		"sum(year in [2000, 2003])":                 2,
		"sum(sex not in ['M', 'X'])":                3,
		"brackets(500, [100, 300], rates.bands)":    170,
		"sum(brackets([-5, 50], [100], [1, 2]))":    50,
		"sum(interp(pay, [100, 300], [1, 2]))":      5.5,
		"let p = pay / 100; let p = p * p; sum(p)":  21,
		"constants.cap":                             250,
		"max(1, auc, 3) + max(pay) + min(pay)":      403,
		"median(pay) + len(pay) + sum(empty)":       154,
		"sd([1, 3]) / sqrt(2)":                      1,
		"round(2.5) + floor(1.9) + ceil(0.1)":       4,
		"sum(clip(pay, 50, 300))":                   650,
		"auc > 0.5 ? 1 : missing":                   1,
	} {
		if got, err := evaluateSource(source); err != nil || !(math.Abs(got-expected) <= 1e-12) {
			t.Errorf("%s = %v, %v; expected %v", source, got, err, expected)
		}
	}
}

func TestEvalPropagatesNaN(t *testing.T) {
	for _, undefinedOperand := range []string{"missing", "infinity", "(1/0)", "log(0)", "sqrt(-1)", "mean(empty)", "max(empty)", "pay[9]", "exp(1000)"} {
		for _, template := range []string{
			"min(?, 5)", "min(5, ?)", "max(?, 5)", "max([5, ?])", "? * 0", "1 / ?", "? ** 0", "1 ** ?", "clip(?, 0, 1)", "clip(1, 0, ?)",
			"? > 1", "? != 1", "? == ?", "not (? > 1)", "? > 1 or true", "true and ? > 1", "? in [1]", "1 in [1, ?]", "index[?]",
			"len(pay[pay > ?])", "len(?)", "sum(top([1, ?], 1))", "sum(top(pay, ?))", "median([1, 2, ?])",
			"interp(?, [0], [1])", "brackets(1, [?], [1, 1])", "if ? > 1 { 0 } else { 0 }",
		} {
			source := strings.ReplaceAll(template, "?", undefinedOperand)
			if got, err := evaluateSource(source); err != nil || !math.IsNaN(got) {
				t.Errorf("%s = %v, %v; expected NaN", source, got, err)
			}
		}
	}
	for _, source := range []string{"min(with_nan)", "min(infinite)", "sum(with_nan > 0 ? 1 : 1)", "sum(with_nan[with_nan > 2])"} {
		if got, err := evaluateSource(source); err != nil || !math.IsNaN(got) {
			t.Errorf("%s = %v, %v; expected NaN", source, got, err)
		}
	}
}

func TestInvalidExpressionsReturnErrors(t *testing.T) {
	for source, expected := range map[string]string{
		"auc +":                          "syntax error at character",
		"":                               "syntax error",
		"now()":                          "the functions are abs, brackets",
		"map(pay, # * 2)":                "no function",
		"pay[1:2]":                       "not supported",
		"1..1000000000":                  "operator .. is not supported",
		"missing ?? 0":                   "operator ?? is not supported",
		"log(1, 2)":                      "write log(x)",
		"pay":                            "evaluates to a list",
		"sum(pay + with_nan)":            "different lengths",
		"sum(pay[with_nan > 0])":         "different lengths",
		"sum(sex + 1)":                   "numbers are required",
		"index[1999]":                    "missing from",
		"constants.nothing":              `no "nothing"`,
		"sum(mixed)":                     `constant "mixed" must be`,
		"brackets(1, [2, 1], pay)":       "ascending",
		"sum(top(pay, 1.5))":             "non-negative integer",
		strings.Repeat("1+", 3000) + "1": "limit of 4096 bytes",
	} {
		if _, err := evaluateSource(source); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%.30s: got %v, expected %q", source, err, expected)
		}
	}
}

func TestEvalEnforcesLimits(t *testing.T) {
	largeArguments := []Value{NewList(make([]float64, MaxNumbers/10))}
	for source, expected := range map[string]string{
		"sum(x in x)":                            "steps",
		"sum(" + strings.Repeat("- ", 11) + "x)": "numbers in memory",
	} {
		program, err := Compile(source, nil)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := program.NewEvaluator().Eval(largeArguments); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: got %v, expected the limit on %s", source, err, expected)
		}
	}
}

func TestEvaluatorIsReusableAndPreservesArguments(t *testing.T) {
	program, err := Compile("mean(top(x, 2)) + median(x)", nil)
	if err != nil {
		t.Fatal(err)
	}
	evaluator := program.NewEvaluator()
	for scale := 1.0; scale < 4; scale++ {
		x := []float64{3 * scale, scale, 2 * scale}
		before := slices.Clone(x)
		if got, err := evaluator.Eval([]Value{NewList(x)}); got != 4.5*scale || err != nil || !slices.Equal(x, before) {
			t.Errorf("got %v, %v, and the argument is %v", got, err, x)
		}
	}
}

func FuzzEvaluate(f *testing.F) {
	for _, source := range []string{"mean(top(min(pay, cap) * index[year], 2))", "let a = sex[0]; a in ['F'] ? pay[pay > 0][1] : rates.bands[2]"} {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		if got, err := evaluateSource(source); err == nil && math.IsInf(got, 0) {
			t.Errorf("%s is infinite, expected NaN or a finite number", source)
		}
	})
}

func BenchmarkPension(b *testing.B) {
	program, err := Compile("brackets(mean(top(min(pay, 90) * 1.02, 10)), [20, 60], [0.9, 0.32, 0.15])", nil)
	if err != nil {
		b.Fatal(err)
	}
	pay := make([]float64, 30)
	for i := range pay {
		pay[i] = float64(i * 37 % 101)
	}
	evaluator, arguments := program.NewEvaluator(), []Value{NewList(pay)}
	for b.Loop() {
		evaluator.steps = 0
		if _, err := evaluator.Eval(arguments); err != nil {
			b.Fatal(err)
		}
	}
}
