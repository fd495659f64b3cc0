// Command vocabulary reports declared identifiers that contain a non-standard word.
//
//	python .ci/list_declarations.py FILE.py... | go run ./.ci/vocabulary FILE.go...
//
// It parses the Go files and reads further declarations from standard input, one "path:line name"
// per line. References are ignored, because third-party APIs choose their own names.
package main

import (
	"bufio"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io"
	"log"
	"os"
	"regexp"
	"slices"
	"strings"
)

type declaration struct{ position, name string }

func main() {
	log.SetFlags(0)
	declarations, err := readDeclarations(os.Stdin)
	if err != nil {
		log.Fatal(err)
	}
	for _, path := range os.Args[1:] {
		parsed, err := parseDeclarations(path)
		if err != nil {
			log.Fatal(err)
		}
		declarations = append(declarations, parsed...)
	}
	violationCount := 0
	for _, d := range declarations {
		for _, term := range findRejectedTerms(d.name) {
			fmt.Printf("%s: %s contains %q; use %s\n", d.position, d.name, term, standardTerms[term])
			violationCount++
		}
	}
	if violationCount > 0 {
		log.Fatalf("non-standard words in identifiers: %d", violationCount)
	}
}

func readDeclarations(r io.Reader) ([]declaration, error) {
	var declarations []declaration
	scanner := bufio.NewScanner(r)
	for scanner.Scan() {
		position, name, ok := strings.CutLast(scanner.Text(), " ")
		if !ok {
			return nil, fmt.Errorf("standard input: line %d: expected \"path:line name\"", len(declarations)+1)
		}
		declarations = append(declarations, declaration{position, name})
	}
	return declarations, scanner.Err()
}

func parseDeclarations(path string) ([]declaration, error) {
	fileSet := token.NewFileSet()
	file, err := parser.ParseFile(fileSet, path, nil, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	var declarations []declaration
	for node := range ast.Preorder(file) {
		for _, name := range listDeclaredNames(node) {
			position := fmt.Sprintf("%s:%d", path, fileSet.Position(name.Pos()).Line)
			declarations = append(declarations, declaration{position, name.Name})
		}
	}
	return declarations, nil
}

// listDeclaredNames returns the identifiers that node declares, excluding those of its children.
func listDeclaredNames(node ast.Node) []*ast.Ident {
	switch node := node.(type) {
	case *ast.File:
		return []*ast.Ident{node.Name}
	case *ast.FuncDecl:
		return []*ast.Ident{node.Name}
	case *ast.TypeSpec:
		return []*ast.Ident{node.Name}
	case *ast.LabeledStmt:
		return []*ast.Ident{node.Label}
	case *ast.ImportSpec:
		if node.Name != nil {
			return []*ast.Ident{node.Name}
		}
	case *ast.ValueSpec:
		return node.Names
	case *ast.Field:
		return node.Names
	case *ast.AssignStmt:
		if node.Tok == token.DEFINE {
			return filterIdentifiers(node.Lhs...)
		}
	case *ast.RangeStmt:
		if node.Tok == token.DEFINE {
			return filterIdentifiers(node.Key, node.Value)
		}
	}
	return nil
}

func filterIdentifiers(expressions ...ast.Expr) (identifiers []*ast.Ident) {
	for _, expression := range expressions {
		if identifier, ok := expression.(*ast.Ident); ok {
			identifiers = append(identifiers, identifier)
		}
	}
	return identifiers
}

var (
	capitalizedPattern = regexp.MustCompile(`[A-Z][a-z]`)
	componentPattern   = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)
)

// findRejectedTerms splits name at camelCase and snake_case boundaries and returns the components
// that are keys of standardTerms, unless they are part of one of allowedCompounds.
func findRejectedTerms(name string) (terms []string) {
	components := componentPattern.FindAllString(capitalizedPattern.ReplaceAllString(name, "_$0"), -1)
	previous := ""
	for i, component := range components {
		term, next := strings.ToLower(component), ""
		if i+1 < len(components) {
			next = strings.ToLower(components[i+1])
		}
		isCompound := slices.Contains(allowedCompounds, previous+" "+term) || slices.Contains(allowedCompounds, term+" "+next)
		if standardTerms[term] != "" && !isCompound {
			terms = append(terms, term)
		}
		previous = term
	}
	return terms
}
