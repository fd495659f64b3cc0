package manifest

import (
	"encoding/json"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/pyjson"
)

// SizeKeys are the keys that may contain a pinned file's size.
var SizeKeys = []string{"size", "size_bytes", "bytes"}

// pinCollector collects the pins at any depth of a JSON document. A run file contains other
// data too, so the criteria are stricter if inManifest is false.
type pinCollector struct {
	inManifest bool
	pins       []pin
}

func (c *pinCollector) visitValue(key string, value any) {
	if len(c.pins) > maxPins {
		return
	}
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			c.visitValue("", item)
		}
	case map[string]any:
		c.collectPinObject(key, value)
		c.collectDigestMap(key, value)
		for key, member := range value {
			c.visitValue(key, member)
		}
	}
}

// collectPinObject collects a {path, sha256, size} object. If it has no path, key is the path.
func (c *pinCollector) collectPinObject(key string, object map[string]any) {
	digest, ok := object["sha256"]
	if !ok {
		if digest = object["digest"]; !hasDigestPrefix(digest) {
			return
		}
	}
	file, ok := object["path"].(pyjson.String)
	if !ok && !c.isPath(key) {
		return
	}
	if !ok {
		file.Text = key
	}
	text, _ := digest.(pyjson.String)
	p := newPin(file.Text, text.Text, text.Line)
	if p.line == 0 {
		p.line = file.Line
	}
	for _, name := range SizeKeys {
		if object[name] == nil {
			continue
		}
		if p.size = parseSize(object[name]); p.size < 0 {
			p.syntaxProblem = fmt.Sprintf("The %s of %s is not a non-negative integer. Set it to the file size in bytes, or remove it.", name, quotePath(p.path))
		}
		break
	}
	c.pins = append(c.pins, p)
}

// parseSize returns value as a non-negative integer, or -1 if it is not one.
func parseSize(value any) int64 {
	literal, _ := value.(json.Number)
	if text, ok := value.(pyjson.String); ok {
		literal = json.Number(text.Text)
	}
	number, err := literal.Float64()
	if err != nil || number != math.Trunc(number) || number < 0 || number > 1<<53 {
		return -1
	}
	return int64(number)
}

// collectDigestMap collects a {path: digest} object. If object is unambiguously such a map, an
// entry that is not a digest is a malformed pin.
func (c *pinCollector) collectDigestMap(key string, object map[string]any) {
	hasDigest, onlyPaths := false, true
	for name, value := range object {
		isPath := c.isPath(name)
		hasDigest, onlyPaths = hasDigest || isPath && isDigestLike(value), onlyPaths && isPath
	}
	isDigestMap := hasDigest && (onlyPaths || c.inManifest) || strings.Contains(strings.ToLower(key), "sha256")
	if !hasDigest && !isDigestMap {
		return
	}
	for name, value := range object {
		_, nested := value.(map[string]any)
		if c.isPath(name) && (isDigestLike(value) || isDigestMap && !nested) {
			text, _ := value.(pyjson.String)
			c.pins = append(c.pins, newPin(name, text.Text, text.Line))
		}
	}
}

// isPath reports whether key contains a slash or ends in a file extension.
func (c *pinCollector) isPath(key string) bool {
	if strings.ContainsAny(key, `/\`) {
		return true
	}
	extension := strings.TrimPrefix(path.Ext(key), ".")
	// In a run file, "weights.sha256" is a flattened key.
	if !c.inManifest && slices.Contains([]string{"sha256", "sha", "hash", "digest", "checksum", "id"}, extension) {
		return false
	}
	return strings.ContainsFunc(extension, unicode.IsLetter) &&
		!strings.ContainsFunc(extension, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func hasDigestPrefix(value any) bool {
	text, _ := value.(pyjson.String)
	return len(text.Text) >= len(digestPrefix) && strings.EqualFold(text.Text[:len(digestPrefix)], digestPrefix)
}

// isDigestLike accepts a SHA-256 digest, even a mistyped one, but not a 40-digit commit ID or an MD5 digest.
func isDigestLike(value any) bool {
	text, _ := value.(pyjson.String)
	return hasDigestPrefix(value) || len(text.Text) > 40 && len(text.Text) < 96 && isMostlyHex(text.Text)
}

// ResemblesDigest reports whether text, as the value of a path key, is treated as a digest.
func ResemblesDigest(text string) bool { return isDigestLike(pyjson.String{Text: text}) }
