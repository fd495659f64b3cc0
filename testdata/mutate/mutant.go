package main

import (
	"crypto/sha256"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

var operatorMutations = map[token.Token]token.Token{
	token.LSS: token.LEQ, token.LEQ: token.LSS, token.GTR: token.GEQ, token.GEQ: token.GTR,
	token.EQL: token.NEQ, token.NEQ: token.EQL, token.LAND: token.LOR, token.LOR: token.LAND,
}

// reportingFunctions names the functions that record a finding, an error or an amendment effect.
var reportingFunctions = []string{"Add", "AddError", "addDiagnostic", "addEffect", "addFinding", "addWarning", "requireRatification"}

// mutant is one replaced operator or one removed call.
type mutant struct {
	id, path, description string
	line                  int
	start, end            int
	// operatorOffset is the byte offset of op. For a removed call, op is token.ILLEGAL.
	operatorOffset int
	op             token.Token
}

type sourceFile struct {
	path, pkg, text string
	// mutants are in file order, enclosing expressions first.
	mutants []*mutant
}

func readPackages(directories []string) (files []*sourceFile, err error) {
	for _, directory := range directories {
		paths, _ := filepath.Glob(filepath.Join(directory, "*.go")) // the pattern is valid
		for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
			f, err := readFile(path)
			if err != nil {
				return nil, err
			}
			files = append(files, f)
		}
	}
	return files, nil
}

func readFile(path string) (*sourceFile, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	fileSet := token.NewFileSet()
	syntax, err := parser.ParseFile(fileSet, path, text, 0)
	if err != nil {
		return nil, err
	}
	f := &sourceFile{path: path, pkg: syntax.Name.Name, text: string(text)}
	offset := func(p token.Pos) int { return fileSet.Position(p).Offset }
	occurrences := map[string]int{}
	for node := range ast.Preorder(syntax) {
		m := &mutant{path: path, start: offset(node.Pos()), end: offset(node.End()), line: fileSet.Position(node.Pos()).Line}
		if binary, ok := node.(*ast.BinaryExpr); ok && operatorMutations[binary.Op] != token.ILLEGAL {
			m.op, m.operatorOffset = binary.Op, offset(binary.OpPos)
			m.description = fmt.Sprintf("%s«%s for %s»%s", text[m.start:m.operatorOffset], operatorMutations[m.op], m.op, text[m.operatorOffset+len(m.op.String()):m.end])
		} else if isReportingCall(node) {
			m.description = fmt.Sprintf("drop %.100s", text[m.start:m.end])
		} else {
			continue
		}
		m.description = strings.Join(strings.Fields(m.description), " ")
		occurrences[m.description]++
		m.id = fmt.Sprintf("%.5x", sha256.Sum256(fmt.Append(nil, *seed, path, m.description, occurrences[m.description])))
		f.mutants = append(f.mutants, m)
	}
	return f, nil
}

func isReportingCall(node ast.Node) bool {
	statement, ok := node.(*ast.ExprStmt)
	if !ok {
		return false
	}
	call, ok := statement.X.(*ast.CallExpr)
	if !ok {
		return false
	}
	name, _ := call.Fun.(*ast.Ident)
	if method, ok := call.Fun.(*ast.SelectorExpr); ok {
		name = method.Sel
	}
	return name != nil && slices.Contains(reportingFunctions, name.Name)
}

// renderMutatedSource returns f.text[start:end] with each selected mutant conditional on activeMutant.
func (f *sourceFile) renderMutatedSource(start, end int, selected []*mutant) string {
	var text strings.Builder
	for _, m := range f.mutants {
		if m.start < start || m.end > end || !slices.Contains(selected, m) {
			continue
		}
		text.WriteString(f.text[start:m.start])
		start = m.end
		if m.op == token.ILLEGAL {
			// A function call is also valid as the init statement of an if.
			fmt.Fprintf(&text, "func() { if activeMutant != %q { %s } }()", m.id, f.renderMutatedSource(m.start, m.end-1, selected)+")")
			continue
		}
		left, right := f.renderMutatedSource(m.start, m.operatorOffset, selected), f.renderMutatedSource(m.operatorOffset+len(m.op.String()), m.end, selected)
		fmt.Fprintf(&text, "(activeMutant == %[1]q && ((%[2]s) %[4]s (%[3]s)) || activeMutant != %[1]q && ((%[2]s) %[5]s (%[3]s)))", m.id, left, right, operatorMutations[m.op], m.op)
	}
	return text.String() + f.text[start:end]
}
