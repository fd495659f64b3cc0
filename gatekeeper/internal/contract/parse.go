package contract

import (
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

// parseSource parses source and sets documents and Root.
func (d *Document) parseSource() error {
	if len(d.source) > MaxBytes {
		return newLimitError(1, "bytes", MaxBytes)
	}
	if err := d.checkCharacters(); err != nil {
		return err
	}
	roots, err := parseSyntax(d.checkDirectives())
	if err != nil {
		return err
	}
	b := builder{Document: d, cursor: cursor{source: d.source}, anchors: map[string]bool{}, anchoredNodes: map[*yaml.Node]*Node{}}
	for _, root := range roots {
		if err := b.buildDocument(root); err != nil {
			return err
		}
	}
	if len(roots) == 0 {
		d.documents = []*Entry{{Line: 1, Value: &Node{}}}
	}
	d.Root = d.documents[0].Value
	return nil
}

// checkCharacters reports characters that git, editors and parsers interpret differently.
func (d *Document) checkCharacters() error {
	lineNumber := 0
	for line := range strings.Lines(string(d.source)) {
		if len(d.Diagnostics) > maxDiagnostics {
			return d.newDiagnosticLimitError()
		}
		lineNumber++
		if !utf8.ValidString(line) || strings.Contains(line, "\x00") {
			return newSyntaxError(lineNumber, "The file is not UTF-8 text. Save it as UTF-8.")
		}
		line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
		for _, character := range "\r\uFEFF" + unicodeLineBreaks {
			if strings.ContainsRune(line, character) {
				// The identity includes the line's text, so an edit after an existing line break is a new
				// diagnostic.
				d.addDiagnostic(lineNumber, "character "+line, "This line contains the invisible character %U, so parsers and reviewers may see different keys. Remove it, and end lines with LF or CRLF.", character)
				break
			}
		}
	}
	return nil
}

// checkDirectives reports %YAML and %TAG lines, which change how the rest of the file is parsed. It returns the
// text to pass to the YAML library, which accepts only version 1.1.
func (d *Document) checkDirectives() string {
	text := string(d.source)
	for offset := d.source.skipTrivia(0, ""); d.source.getByte(offset) == '%' && len(d.Diagnostics) <= maxDiagnostics; {
		end := d.source.findLineEnd(offset)
		directive := string(d.source[offset:end])
		d.directives = hashFields(d.directives, directive)
		if strings.TrimSpace(directive) == "%YAML 1.2" && text == string(d.source) {
			// Not an error: parsers that support this directive default to 1.2, and PyYAML ignores it.
			text = text[:offset] + "%YAML 1.1" + text[offset+len("%YAML 1.2"):]
		} else {
			line := 1 + strings.Count(string(d.source[:offset]), "\n")
			d.addDiagnostic(line, "directive "+directive, "A YAML directive changes how some parsers parse the entire file. Remove this line.")
		}
		offset = d.source.skipTrivia(end, "")
	}
	return text
}

// parseSyntax returns the root of each document.
func parseSyntax(text string) ([]*yaml.Node, error) {
	// The YAML library rejects some valid JSON, such as an escaped surrogate pair.
	if jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true)) {
		root, err := parseJSON(jsontext.NewDecoder(strings.NewReader(text), jsontext.AllowDuplicateNames(true)), source(text))
		return []*yaml.Node{root}, err
	}
	// The YAML library can allocate 1 KB per token, so the token count is bounded before parsing.
	tokenCount := 0
	for _, token := range "\r\n-?:,[]{}#&*!|>'\"%" + unicodeLineBreaks {
		tokenCount += strings.Count(text, string(token))
	}
	if tokenCount > maxTokens {
		return nil, newLimitError(1, "lines and punctuation marks", maxTokens)
	}
	loader, err := yaml.NewLoader(strings.NewReader(text))
	var roots []*yaml.Node
	for err == nil && len(roots) <= maxDiagnostics {
		var document yaml.Node
		if err = loader.Load(&document); err == nil {
			roots = append(roots, document.Content...)
		}
	}
	switch {
	case err == nil:
		return nil, newLimitError(1, "YAML documents", maxDiagnostics)
	case errors.Is(err, io.EOF):
		return roots, nil
	}
	return nil, convertYAMLError(err)
}

func convertYAMLError(err error) error {
	line, cause := 1, err.Error()
	if loadError, ok := errors.AsType[*yaml.LoadError](err); ok {
		line, cause = max(1, loadError.Mark.Line), loadError.Message
		if loadError.ContextMark.Line > 0 && loadError.ContextMark.Line != line {
			cause = fmt.Sprintf("%s, %s that starts on line %d", cause, loadError.ContextMsg, loadError.ContextMark.Line)
		}
	}
	switch {
	case strings.Contains(cause, "max depth"):
		return newLimitError(line, "levels of nesting", maxDepth)
	case strings.Contains(cause, "incompatible YAML document"):
		return newSyntaxError(line, "This %YAML directive is not supported. Remove this line.")
	}
	return newSyntaxError(line, fmt.Sprintf("The file is not valid YAML: %s. Check the indentation (ASCII spaces, not tabs or no-break spaces), brackets and quotes here, and remove any Markdown fence.", cause))
}

// parseJSON decodes one value to a YAML node, with its byte offset in Column.
func parseJSON(decoder *jsontext.Decoder, text source) (*yaml.Node, error) {
	node := &yaml.Node{Kind: yaml.ScalarNode, Column: text.skipTrivia(int(decoder.InputOffset()), ",:")}
	token, err := decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case '{':
		node.Kind, node.Style = yaml.MappingNode, yaml.FlowStyle
	case '[':
		node.Kind, node.Style = yaml.SequenceNode, yaml.FlowStyle
	case '"':
		node.Style = yaml.DoubleQuotedStyle
	}
	if node.Kind == yaml.ScalarNode {
		node.Value = token.String()
		return node, nil
	}
	for decoder.PeekKind() != '}' && decoder.PeekKind() != ']' {
		child, err := parseJSON(decoder, text)
		if err != nil {
			return nil, err
		}
		node.Content = append(node.Content, child)
	}
	_, err = decoder.ReadToken()
	return node, err
}

// getExplicitTag returns the tag of node in the source, or "".
func getExplicitTag(node *yaml.Node) string {
	if node.Style&yaml.TaggedStyle != 0 || node.Tag == "!" {
		return node.Tag
	}
	return ""
}
