package expression

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
)

// compiler translates a syntax tree into closures and records the first error.
type compiler struct {
	program   Program
	constants map[string]any
	converted map[string]Value
	scope     []local
	err       error
}

type local struct {
	name string
	slot int
}

func (c *compiler) recordError(format string, arguments ...any) node {
	if c.err == nil {
		c.err = fmt.Errorf(format, arguments...)
	}
	return nil
}

func newLiteral(v Value) node { return func(*Evaluator) Value { return v } }

func (c *compiler) compile(tree ast.Node) node {
	c.program.size++
	switch tree := tree.(type) {
	case *ast.IntegerNode:
		return newLiteral(NewNumber(float64(tree.Value)))
	case *ast.FloatNode:
		return newLiteral(NewNumber(tree.Value))
	case *ast.BoolNode:
		return newLiteral(Value{number: boolToFloat(tree.Value), isBoolean: true})
	case *ast.StringNode:
		return newLiteral(NewText(tree.Value))
	case *ast.IdentifierNode:
		return c.compileIdentifier(tree.Value)
	case *ast.MemberNode:
		return c.compileMember(tree)
	case *ast.ArrayNode:
		return c.compileOperation(tree.Nodes, buildListLiteral)
	case *ast.UnaryNode:
		return c.compileOperator(lookUpUnaryOperator(tree.Operator), tree.Operator, tree.Node)
	case *ast.BinaryNode:
		return c.compileOperator(lookUpBinaryOperator(tree.Operator), tree.Operator, tree.Left, tree.Right)
	case *ast.ConditionalNode:
		return newConditional(c.compile(tree.Cond), c.compile(tree.Exp1), c.compile(tree.Exp2))
	case *ast.VariableDeclaratorNode:
		return c.compileDeclaration(tree)
	case *ast.BuiltinNode:
		return c.compileCall(tree.Name, tree.Arguments)
	case *ast.CallNode:
		return c.compileCall(tree.Callee.String(), tree.Arguments)
	}
	return c.recordError("the expression uses syntax that is not supported, at character %d; "+
		"arithmetic already works on each element, and x[x > 0] filters a list", tree.Location().From+1)
}

func (c *compiler) lookUpLocal(name string) (slot int, ok bool) {
	for _, l := range slices.Backward(c.scope) {
		if l.name == name {
			return l.slot, true
		}
	}
	return 0, false
}

func (c *compiler) isFreeVariable(name string) bool {
	_, isLocal := c.lookUpLocal(name)
	_, isConstant := c.constants[name]
	return !isLocal && !isConstant
}

func (c *compiler) compileIdentifier(name string) node {
	if slot, ok := c.lookUpLocal(name); ok {
		return func(e *Evaluator) Value { return e.locals[slot] }
	}
	if c.isFreeVariable(name) {
		return c.compileArgument(name)
	}
	return c.compileConstant(name)
}

func (c *compiler) compileArgument(name string) node {
	if !slices.Contains(c.program.names, name) {
		c.program.names = append(c.program.names, name)
	}
	i := slices.Index(c.program.names, name)
	return func(e *Evaluator) Value { return e.arguments[i] }
}

func (c *compiler) compileConstant(name string) node {
	if _, done := c.converted[name]; !done {
		constant, ok := c.constants[name]
		if !ok {
			return c.recordError("the gate's `constants` has no %q; add it", name)
		}
		value, err := convertConstant(constant)
		if err != nil {
			return c.recordError("constant %q %w", name, err)
		}
		c.converted[name] = value
	}
	return newLiteral(c.converted[name])
}

func (c *compiler) compileMember(tree *ast.MemberNode) node {
	container, isName := tree.Node.(*ast.IdentifierNode)
	field, isField := tree.Property.(*ast.StringNode)
	switch {
	case !isName || !isField || !c.isFreeVariable(container.Value):
		return c.compileOperation([]ast.Node{tree.Node, tree.Property}, evaluateIndex)
	case container.Value == "constants":
		return c.compileConstant(field.Value)
	}
	return c.compileArgument(container.Value + "." + field.Value)
}

func (c *compiler) compileDeclaration(tree *ast.VariableDeclaratorNode) node {
	value, slot := c.compile(tree.Value), c.program.locals
	c.program.locals++
	c.scope = append(c.scope, local{tree.Name, slot})
	body := c.compile(tree.Expr)
	c.scope = c.scope[:len(c.scope)-1]
	return func(e *Evaluator) Value {
		e.locals[slot] = e.eval(value)
		return e.eval(body)
	}
}

func (c *compiler) compileOperator(op operation, name string, operands ...ast.Node) node {
	if op == nil {
		return c.recordError("the operator %s is not supported; use + - * / %% **, a comparison, in, and, or, not, or ? :", name)
	}
	return c.compileOperation(operands, op)
}

func (c *compiler) compileCall(name string, arguments []ast.Node) node {
	functions := listFunctions()
	f, ok := functions[name]
	if !ok {
		return c.recordError("there is no function %q; the functions are %s", name, strings.Join(slices.Sorted(maps.Keys(functions)), ", "))
	}
	if len(arguments) < f.minCount || len(arguments) > f.maxCount {
		return c.recordError("%s has the wrong number of arguments; write %s", name, f.usage)
	}
	return c.compileOperation(arguments, f.operation)
}

// operation computes a value from operands that are already evaluated.
type operation func(e *Evaluator, operands []Value) Value

func (c *compiler) compileOperation(trees []ast.Node, op operation) node {
	operands := make([]node, len(trees))
	for i, tree := range trees {
		operands[i] = c.compile(tree)
	}
	// Each operand has a dedicated slot in the evaluator, so evaluation does not allocate.
	first := c.program.locals
	c.program.locals += len(operands)
	return func(e *Evaluator) Value {
		values := e.locals[first : first+len(operands)]
		for i, operand := range operands {
			values[i] = e.eval(operand)
		}
		if e.err != nil {
			return newNaN()
		}
		return op(e, values)
	}
}
