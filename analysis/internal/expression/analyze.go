package expression

import (
	"cmp"
	"maps"
	"slices"

	"github.com/expr-lang/expr/ast"
)

const conditionalName = "?:"

// Analysis is the result of evaluating a program on symbols.
type Analysis struct {
	Result Symbol
	// ScalarReduction names the first list function whose argument is provably a single, variable number.
	ScalarReduction string
}

// Analyze evaluates p symbolically. arguments has a symbol for each of Names.
func (p *Program) Analyze(arguments map[string]Symbol) Analysis {
	a := analyzer{arguments: arguments, constants: map[string]Symbol{}}
	for name, value := range p.constants {
		a.constants[name] = newConstantSymbol(value)
	}
	result := a.evaluate(p.tree, map[string]Symbol{})
	return Analysis{result, a.scalarReduction}
}

type analyzer struct {
	arguments, constants map[string]Symbol
	scalarReduction      string
}

// evaluate accepts only the syntax that compiler.compile accepts.
func (a *analyzer) evaluate(tree ast.Node, locals map[string]Symbol) Symbol {
	evaluateAll := func(trees ...ast.Node) (symbols []Symbol) {
		for _, operand := range trees {
			symbols = append(symbols, a.evaluate(operand, locals))
		}
		return symbols
	}
	switch tree := tree.(type) {
	case *ast.IdentifierNode:
		if symbol, ok := a.lookUpBinding(tree.Value, locals); ok {
			return symbol
		}
		return a.arguments[tree.Value]
	case *ast.MemberNode:
		if symbol, ok := a.lookUpField(tree, locals); ok {
			return symbol
		}
		return applyIndex(evaluateAll(tree.Node, tree.Property))
	case *ast.ArrayNode:
		return applyToLists("[,]", buildListLiteral, evaluateAll(tree.Nodes...)).withUnknownLength()
	case *ast.UnaryNode:
		return applyToElements(tree.Operator, lookUpUnaryOperator(tree.Operator), evaluateAll(tree.Node))
	case *ast.BinaryNode:
		return a.applyFunction(tree.Operator, lookUpBinaryOperator(tree.Operator), evaluateAll(tree.Left, tree.Right))
	case *ast.ConditionalNode:
		return applyToElements(conditionalName, nil, evaluateAll(tree.Cond, tree.Exp1, tree.Exp2))
	case *ast.VariableDeclaratorNode:
		inner := maps.Clone(locals)
		inner[tree.Name] = a.evaluate(tree.Value, locals)
		return a.evaluate(tree.Expr, inner)
	case *ast.BuiltinNode:
		return a.applyFunction(tree.Name, listFunctions()[tree.Name].operation, evaluateAll(tree.Arguments...))
	case *ast.CallNode:
		return a.applyFunction(tree.Callee.String(), listFunctions()[tree.Callee.String()].operation, evaluateAll(tree.Arguments...))
	}
	return newConstantSymbol(new(compiler).compile(tree)(nil))
}

func (a *analyzer) lookUpBinding(name string, locals map[string]Symbol) (Symbol, bool) {
	if symbol, ok := locals[name]; ok {
		return symbol, true
	}
	symbol, ok := a.constants[name]
	return symbol, ok
}

// lookUpField resolves `metric.field` and `constants.name`.
func (a *analyzer) lookUpField(tree *ast.MemberNode, locals map[string]Symbol) (Symbol, bool) {
	container, isName := tree.Node.(*ast.IdentifierNode)
	field, isField := tree.Property.(*ast.StringNode)
	if !isName || !isField {
		return Symbol{}, false
	}
	if _, isBound := a.lookUpBinding(container.Value, locals); isBound {
		return Symbol{}, false
	}
	if container.Value == "constants" {
		return a.constants[field.Value], true
	}
	return a.arguments[container.Value+"."+field.Value], true
}

func (a *analyzer) applyFunction(name string, op operation, operands []Symbol) Symbol {
	first := operands[0]
	switch name {
	case "in", "interp", "brackets":
		return applyToLists(name, op, operands).withCommonShape(operands[:1])
	case "top":
		a.recordReduction(name, first)
		return applyToLists(name, op, operands).withUnknownLength()
	case "min", "max", "mean", "median", "first", "last", "sum", "len", "sd":
		if len(operands) > 1 {
			slices.SortFunc(operands, Symbol.compare)
			break
		}
		a.recordReduction(name, first)
		isUniform := first.isScalar() || first.constant != nil && first.constant.kind == number
		switch {
		case name == "len":
			return applyToLists(name, op, []Symbol{eraseElements(first)})
		case name == "sd" && isUniform:
			return newConstantSymbol(NewNumber(0))
		case isUniform && (name != "sum" || first.isScalar() || first.equalsNumber(0)):
			return first.withCommonShape(nil)
		}
		return applyToLists(name, op, operands)
	}
	return applyToElements(name, op, operands)
}

func (a *analyzer) recordReduction(name string, argument Symbol) {
	if argument.isScalar() && !argument.IsConstant() {
		a.scalarReduction = cmp.Or(a.scalarReduction, name)
	}
}

// eraseElements returns a symbol that depends only on the length of s.
func eraseElements(s Symbol) Symbol {
	if s.isScalar() {
		return newConstantSymbol(NewNumber(0))
	}
	return s
}

func applyToElements(name string, op operation, operands []Symbol) Symbol {
	result, ok := foldConstants(op, operands)
	if !ok {
		result, ok = applyIdentity(name, operands)
	}
	if !ok {
		result = newOpaqueSymbol(name, operands)
	}
	return result.withCommonShape(operands)
}

// applyToLists applies an operation whose result may depend on the lengths of its operands.
func applyToLists(name string, op operation, operands []Symbol) Symbol {
	hasUnknownLength := func(s Symbol) bool { return !s.isScalar() && (s.constant == nil || s.constant.length() < 0) }
	if !slices.ContainsFunc(operands, hasUnknownLength) {
		if result, ok := foldConstants(op, operands); ok {
			return result
		}
	}
	return newOpaqueSymbol(name, operands)
}

func applyIndex(operands []Symbol) Symbol {
	result, container := applyToLists("[]", evaluateIndex, operands), operands[0].constant
	if result.constant != nil {
		return result
	}
	if container == nil || container.kind != mapping {
		return result.withUnknownLength()
	}
	for _, entry := range container.mapping.byText {
		if entry.length() >= 0 {
			return result.withUnknownLength()
		}
	}
	return result.withCommonShape(operands[1:])
}
