package expression

import (
	"crypto/sha256"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
)

// The points at which a Symbol is sampled.
const (
	basePoint     = iota
	variablePoint // differs from basePoint in every variable, and in no parameter
	generalPoint  // differs from basePoint in every variable and parameter
	pointCount
)

// maxSampleBits limits the size of a sample. A larger result is treated as an opaque function of its operands.
const maxSampleBits = 2048

// Symbol is the value of an expression as a function of its inputs. It is represented by exact values at
// pseudorandom points, so two rational expressions have equal samples only if they are identical
// (the Schwartz–Zippel lemma). Any other function is opaque: its samples are a hash of its operands'.
type Symbol struct {
	samples [pointCount]*big.Rat
	// shape determines the length of a list at each point. It is empty for a scalar.
	shape [pointCount]string
	// constant is the value, or the value of every element, if it depends on no input.
	constant *Value
}

// NewVariable returns the symbol of an input that a run determines. Equal identities give equal symbols.
func NewVariable(identity string, mayBeList bool) (s Symbol) {
	for point := range pointCount {
		s.samples[point] = hashToSample("variable", identity, point)
	}
	if mayBeList {
		return s.withUnknownLength()
	}
	return s
}

// NewParameter returns the symbol of an input that varies, but that no run can change.
func NewParameter(identity string) (s Symbol) {
	for point := range pointCount {
		s.samples[point] = hashToSample("parameter", identity, point == generalPoint)
	}
	return s
}

// IsConstant reports whether s provably depends on no variable.
func (s Symbol) IsConstant() bool { return s.hasEqualSamples(basePoint, variablePoint) }

func (s Symbol) hasEqualSamples(a, b int) bool { return s.samples[a].Cmp(s.samples[b]) == 0 }

func (s Symbol) isScalar() bool { return s.shape[basePoint] == "" }

// equalsNumber reports whether every element of s is x.
func (s Symbol) equalsNumber(x float64) bool {
	return s.constant != nil && s.constant.kind == number && s.constant.number == x
}

func (s Symbol) compare(other Symbol) int {
	return slices.CompareFunc(s.samples[:], other.samples[:], (*big.Rat).Cmp)
}

func (s Symbol) withUnknownLength() Symbol {
	for point, sample := range s.samples {
		s.shape[point] = sample.String()
	}
	return s
}

// withCommonShape gives s the shape of an element-wise operation on operands.
func (s Symbol) withCommonShape(operands []Symbol) Symbol {
	s.shape = [pointCount]string{}
	if i := slices.IndexFunc(operands, func(operand Symbol) bool { return !operand.isScalar() }); i >= 0 {
		s.shape = operands[i].shape
	}
	return s
}

func hashToSample(fields ...any) *big.Rat {
	digest := sha256.Sum256(fmt.Appendln(nil, fields...))
	return new(big.Rat).SetInt(new(big.Int).SetBytes(digest[:8]))
}

func newConstantSymbol(v Value) Symbol {
	// The shortest decimal form makes 0.1*x + 0.2*x equal 0.3*x.
	sample, isFinite := new(big.Rat).SetString(strconv.FormatFloat(v.number, 'g', -1, 64))
	if v.kind != number || !isFinite {
		sample = hashToSample("constant", v)
	}
	s := Symbol{samples: [pointCount]*big.Rat{sample, sample, sample}, constant: &v}
	if v.length() >= 0 {
		return s.withUnknownLength()
	}
	return s
}

// newOpaqueSymbol returns a scalar that is equal only for equal names and operands.
func newOpaqueSymbol(name string, operands []Symbol) (s Symbol) {
	for point := range pointCount {
		fields := []any{name}
		for _, operand := range operands {
			fields = append(fields, operand.samples[point], operand.shape[point])
		}
		s.samples[point] = hashToSample(fields...)
	}
	return s
}

// combineSamples applies op, a method of big.Rat, at each point. ok is false if a result exceeds maxSampleBits.
func combineSamples(a, b Symbol, op func(z, x, y *big.Rat) *big.Rat) (s Symbol, ok bool) {
	for point := range pointCount {
		sample := op(new(big.Rat), a.samples[point], b.samples[point])
		if s.samples[point] = sample; sample.Num().BitLen()+sample.Denom().BitLen() > maxSampleBits {
			return Symbol{}, false
		}
	}
	if s.IsConstant() && s.hasEqualSamples(basePoint, generalPoint) {
		x, _ := s.samples[basePoint].Float64()
		s.constant = new(NewNumber(x))
	}
	return s, true
}

// applyIdentity evaluates an element-wise operation exactly, if algebra determines its result.
func applyIdentity(name string, operands []Symbol) (Symbol, bool) {
	a, b := operands[0], operands[len(operands)-1]
	zero, one := newConstantSymbol(NewNumber(0)), newConstantSymbol(NewNumber(1))
	if len(operands) == 1 {
		if name != "+" && name != "-" {
			return Symbol{}, false
		}
		a = zero
	}
	switch name {
	case "+":
		return combineSamples(a, b, (*big.Rat).Add)
	case "-":
		return combineSamples(a, b, (*big.Rat).Sub)
	case "*":
		return combineSamples(a, b, (*big.Rat).Mul)
	case "/":
		if !slices.ContainsFunc(b.samples[:], func(x *big.Rat) bool { return x.Sign() == 0 }) {
			return combineSamples(a, b, (*big.Rat).Quo)
		}
	case "%":
		return zero, a.equalsNumber(0) || a.compare(b) == 0
	case "**", "^":
		return computeSymbolicPower(a, b)
	case "<", "<=", ">", ">=", "==", "!=":
		if difference, ok := combineSamples(a, b, (*big.Rat).Sub); ok && difference.constant != nil {
			return foldConstants(lookUpBinaryOperator(name), []Symbol{difference, zero})
		}
	case "&&", "and":
		return zero, a.equalsNumber(0) || b.equalsNumber(0)
	case "||", "or":
		return one, a.equalsNumber(1) || b.equalsNumber(1)
	case "min", "max":
		return a, !slices.ContainsFunc(operands, func(operand Symbol) bool { return operand.compare(a) != 0 })
	case "clip":
		return b, operands[1].compare(b) == 0
	case conditionalName:
		if a.constant != nil && a.constant.kind == number && !a.equalsNumber(0) {
			return operands[1], true
		}
		return b, a.equalsNumber(0) || operands[1].compare(b) == 0
	}
	return Symbol{}, false
}

func computeSymbolicPower(base, exponent Symbol) (power Symbol, ok bool) {
	const maxExponent = 8
	if base.equalsNumber(1) {
		return base, true
	}
	power, ok = newConstantSymbol(NewNumber(1)), true
	for n := 0.0; n <= maxExponent && ok; n++ {
		if exponent.equalsNumber(n) {
			return power, true
		}
		power, ok = combineSamples(power, base, (*big.Rat).Mul)
	}
	return Symbol{}, false
}

// foldConstants evaluates op if every operand is constant and the result is defined.
func foldConstants(op operation, operands []Symbol) (Symbol, bool) {
	var values []Value
	for _, operand := range operands {
		if operand.constant == nil || op == nil {
			return Symbol{}, false
		}
		values = append(values, *operand.constant)
	}
	var e Evaluator
	result := op(&e, values)
	return newConstantSymbol(result), e.err == nil && !math.IsNaN(result.number)
}
