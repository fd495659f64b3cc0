package manifest

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/theory/jsonpath"
	"github.com/theory/jsonpath/spec"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/pyjson"
)

const (
	maxPins         = 500_000
	unspecifiedSize = -1
	digestPrefix    = "sha256:"
)

// pin is the digest, and optionally the size, that a document declares for one file.
type pin struct {
	path   string // as spelled in the document
	line   int
	sha256 string
	size   int64
	// syntaxProblem is the error message, including the fix, if the pin is malformed.
	syntaxProblem string
}

func newPin(path, digest string, line int) pin {
	p := pin{path: path, line: line, size: unspecifiedSize}
	p.sha256 = strings.TrimPrefix(strings.ToLower(strings.TrimSpace(digest)), digestPrefix)
	if sum, err := hex.DecodeString(p.sha256); err != nil || len(sum) != 32 {
		p.syntaxProblem = fmt.Sprintf("The digest of %s is not 64 hexadecimal digits. Record the output of sha256sum for the file.", quotePath(path))
	}
	return p
}

// quotePath quotes and truncates path for a message.
func quotePath(path string) string { return fmt.Sprintf("%.300q", path) }

// findPins returns the pins in data sorted by line, and stops after exceeding maxPins.
// Invalid content is an *input.Error.
func findPins(document Document, data []byte) ([]pin, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, err
	}
	var pins []pin
	if start := bytes.TrimSpace(text); document.RequiresPins && !strings.HasSuffix(document.Path, ".json") &&
		!bytes.HasPrefix(start, []byte("{")) && !bytes.HasPrefix(start, []byte("[")) {
		pins = parseChecksumLines(string(text))
	} else {
		value, err := pyjson.ParseWithLines(text)
		if err != nil {
			return nil, pyjson.AnnotateError(document.Path, err)
		}
		collector := pinCollector{inManifest: document.RequiresPins}
		collector.visitValue("", value)
		pins = collector.pins
		applyDirectories(document, value, pins)
	}
	slices.SortFunc(pins, func(a, b pin) int {
		return cmp.Or(cmp.Compare(a.line, b.line), cmp.Compare(a.path, b.path), cmp.Compare(a.sha256, b.sha256),
			cmp.Compare(a.size, b.size), cmp.Compare(a.syntaxProblem, b.syntaxProblem))
	})
	return pins, nil
}

// applyDirectories prefixes the path of each of pins that is in a part of value that document.Directories selects.
func applyDirectories(document Document, value any, pins []pin) {
	directoryByPin := map[pin]string{}
	for _, entry := range document.Directories {
		for node := range jsonpath.MustParse(entry.At).SelectLocated(value).All() {
			key := ""
			if len(node.Path) > 0 {
				name, _ := node.Path[len(node.Path)-1].(spec.Name)
				key = string(name)
			}
			collector := pinCollector{inManifest: document.RequiresPins}
			collector.visitValue(key, node.Node)
			for _, p := range collector.pins {
				directoryByPin[p] = gate.ExpandPath(entry.Directory, document.Path, 0)
			}
		}
	}
	for i, p := range pins {
		if directory := directoryByPin[p]; directory != "" && !path.IsAbs(p.path) {
			pins[i].path = path.Join(directory, p.path)
		}
	}
}
