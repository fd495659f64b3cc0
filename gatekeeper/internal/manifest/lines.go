package manifest

import "strings"

// parseChecksumLines parses the output of sha256sum, shasum and openssl. Any other non-comment
// line becomes a malformed pin, because skipping it would leave a file unchecked.
func parseChecksumLines(text string) []pin {
	var pins []pin
	unescape := strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\r`, "\r")
	lineNumber := 0
	for line := range strings.Lines(text) {
		lineNumber++
		line = strings.Trim(line, " \t\r\n")
		if line == "" || line[0] == '#' {
			continue
		}
		line, escaped := strings.CutPrefix(line, `\`)
		path, digest := splitChecksumLine(line)
		if escaped {
			path = unescape.Replace(path)
		}
		p := newPin(path, digest, lineNumber)
		if path == "" {
			p.syntaxProblem = `This line is neither "DIGEST  PATH" nor "SHA256 (PATH) = DIGEST". Generate it with sha256sum, or start it with # if it is a comment.`
		}
		if pins = append(pins, p); len(pins) > maxPins {
			break
		}
	}
	return pins
}

// splitChecksumLine returns an empty path if line has neither supported format.
func splitChecksumLine(line string) (path, digest string) {
	if tag, rest, ok := strings.Cut(line, "("); ok {
		if tag = strings.TrimSpace(tag); tag == "SHA256" || tag == "SHA2-256" {
			end := strings.LastIndexByte(rest, ')')
			digest, ok := strings.CutPrefix(strings.TrimSpace(rest[end+1:]), "=")
			if end < 0 || !ok {
				return "", ""
			}
			return rest[:end], digest
		}
	}
	end := strings.IndexAny(line, " \t")
	if end < 0 || !isMostlyHex(strings.TrimPrefix(strings.ToLower(line[:end]), digestPrefix)) {
		return "", ""
	}
	// The second separator character is the mode: ' ' for text, '*' for binary.
	path = line[end+1:]
	if strings.HasPrefix(path, " ") || strings.HasPrefix(path, "*") {
		path = path[1:]
	}
	return path, line[:end]
}

func isMostlyHex(text string) bool {
	hexDigitCount := 0
	for _, c := range text {
		if strings.ContainsRune("0123456789abcdefABCDEF", c) {
			hexDigitCount++
		}
	}
	return 10*hexDigitCount >= 9*len(text)
}
