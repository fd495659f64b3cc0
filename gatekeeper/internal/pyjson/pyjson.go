// Package pyjson parses JSON as Python writes it, with the unquoted literals NaN and Infinity
// for non-finite numbers.
package pyjson

import (
	"bytes"
	"context"
	"encoding/json"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// MaxBytes is the size of the largest file that Load reads.
const MaxBytes = 128 << 20

// These limit the memory of the parsed value, which MaxBytes alone does not bound.
const (
	maxDepth      = 200
	maxValues     = 20_000_000
	maxKeys       = 5_000_000
	maxContainers = 2_000_000
)

// String is a string value and its line number.
type String struct {
	Text string
	Line int
}

// LoadFile parses the file at path. Invalid content is an *input.Error.
func LoadFile(ctx context.Context, files source.Files, path string) (any, error) {
	data, err := source.ReadFile(ctx, files, path, MaxBytes)
	if err != nil {
		return nil, err
	}
	value, err := Parse(data)
	return value, AnnotateError(path, err)
}

// AnnotateError adds path and the suggested fix to an *input.Error from Parse. It returns any other err unchanged.
func AnnotateError(path string, err error) error {
	parseErr, ok := input.AsError(err)
	if !ok {
		return err
	}
	return &input.Error{Path: path, Line: parseErr.Line, Column: parseErr.Column,
		Problem: "invalid JSON: " + parseErr.Problem + ". Correct the file, or write it again with json.dump."}
}

// Parse returns a map[string]any, []any, string, json.Number, bool or nil. A json.Number preserves
// its literal, and may be NaN, Infinity or -Infinity, which its Float64 method accepts. Invalid
// data is an *input.Error with Line and Column. So is a duplicate key, which parsers resolve differently.
func Parse(data []byte) (any, error) { return parseDocument(data, false) }

// ParseWithLines is Parse, except that every string value is a String.
func ParseWithLines(data []byte) (any, error) { return parseDocument(data, true) }

func parseDocument(data []byte, withLines bool) (any, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, err
	}
	if err := checkLimits(data); err != nil {
		return nil, err
	}
	p := parser{Decoder: NewDecoder(data), withLines: withLines, line: 1}
	value, err := p.parseValue()
	if err != nil {
		return nil, p.convertError(err)
	}
	end := int(p.InputOffset())
	if _, err := p.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, newErrorAtOffset(data, end, "unexpected text after the top-level value")
	}
	return value, nil
}

func checkLimits(data []byte) error {
	var depth, valueCount, keyCount, containerCount int
	for i, c := range iterateOutsideStrings(data) {
		switch c {
		case '{', '[':
			depth++
			containerCount++
		case '}', ']':
			depth--
		case ',':
			valueCount++
		case ':':
			keyCount++
		default:
			continue
		}
		switch {
		case depth > maxDepth:
			return newErrorAtOffset(data, i, fmt.Sprintf("nesting exceeds the limit of %d levels", maxDepth))
		case valueCount >= maxValues || keyCount > maxKeys || containerCount > maxContainers:
			return newErrorAtOffset(data, i, fmt.Sprintf("the document exceeds the limit of %d values, %d keys or %d objects and lists", maxValues, maxKeys, maxContainers))
		}
	}
	return nil
}

func newErrorAtOffset(data []byte, offset int, problem string) error {
	before := data[:min(offset, len(data))]
	return &input.Error{
		Line:    1 + bytes.Count(before, []byte("\n")),
		Column:  1 + utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]),
		Problem: problem,
	}
}

type parser struct {
	Decoder
	withLines        bool
	line, lineOffset int // line is the line number at lineOffset
}

func (p *parser) convertError(err error) error {
	if errors.Is(err, io.EOF) {
		return newErrorAtOffset(p.data, 0, "the document is empty")
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return newErrorAtOffset(p.data, len(p.data), "unexpected end of input")
	}
	if syntaxErr, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return newErrorAtOffset(p.data, int(syntaxErr.ByteOffset), syntaxErr.Err.Error())
	}
	return err
}

func (p *parser) parseValue() (any, error) {
	switch p.PeekKind() {
	case '{':
		return p.parseObject()
	case '[':
		return p.parseList()
	case '0':
		literal, err := p.ReadLiteral()
		return json.Number(literal), err
	}
	token, err := p.ReadToken()
	switch {
	case err != nil || token.Kind() == 'n':
		return nil, err
	case token.Kind() != '"':
		return token.Bool(), nil
	case p.withLines:
		offset := int(p.InputOffset())
		p.line += bytes.Count(p.data[p.lineOffset:offset], []byte("\n"))
		p.lineOffset = offset
		return String{token.String(), p.line}, nil
	}
	return token.String(), nil
}

func (p *parser) parseObject() (any, error) {
	object := map[string]any{}
	return object, p.parseMembers('}', func() error {
		token, err := p.ReadToken()
		if err != nil {
			return err
		}
		key, end, size := token.String(), int(p.InputOffset()), len(object)
		if object[key], err = p.parseValue(); len(object) == size {
			return newErrorAtOffset(p.data, end-1, fmt.Sprintf("duplicate key %.80q in an object", key))
		}
		return err
	})
}

func (p *parser) parseList() (any, error) {
	list := []any{}
	err := p.parseMembers(']', func() error {
		value, err := p.parseValue()
		list = append(list, value)
		return err
	})
	return list, err
}

// parseMembers reads the opening bracket, calls parseMember for each member, and reads the closing bracket.
func (p *parser) parseMembers(closing jsontext.Kind, parseMember func() error) error {
	if _, err := p.ReadToken(); err != nil {
		return err
	}
	for p.PeekKind() != closing {
		if err := parseMember(); err != nil {
			return err
		}
	}
	_, err := p.ReadToken()
	return err
}
