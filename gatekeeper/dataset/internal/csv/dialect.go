package csv

import (
	"bytes"

	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/textrows"
)

// dialect is a file's delimiter and line terminator. Its methods require data to end in a newline.
type dialect struct{ delimiter, newline byte }

// field is one undecoded cell.
type field struct {
	text   []byte
	quoted bool
}

// scanField scans the field at data[start:]. end is the offset of the following delimiter or
// newline, or -1 if the field is quoted and does not end with a closing quote.
func (d dialect) scanField(data []byte, start int) (f field, end int) {
	for end = start; data[end] == ' '; {
		end++
	}
	if data[end] != '"' {
		for data[end] != d.delimiter && data[end] != d.newline {
			end++
		}
		return field{text: data[start:end]}, end
	}
	closing := findClosingQuote(data, end)
	if closing < 0 {
		return field{}, -1
	}
	f = field{data[end+1 : closing], true}
	for end = closing + 1; data[end] != d.delimiter && data[end] != d.newline; end++ {
		if data[end] != ' ' && data[end] != '\r' {
			return field{}, -1
		}
	}
	return f, end
}

func findClosingQuote(data []byte, opening int) int {
	for i := opening + 1; ; i += 2 {
		distance := bytes.IndexByte(data[i:], '"')
		if distance < 0 {
			return -1
		}
		if i += distance; i+1 == len(data) || data[i+1] != '"' {
			return i
		}
	}
}

// decodeCell returns the field's unescaped content, with CRLF normalized to LF.
func (f field) decodeCell() []byte {
	if !f.quoted {
		return bytes.TrimSpace(f.text)
	}
	if !bytes.ContainsAny(f.text, "\"\r") {
		return f.text
	}
	return bytes.ReplaceAll(bytes.ReplaceAll(f.text, []byte(`""`), []byte(`"`)), []byte("\r\n"), []byte("\n"))
}

// FindRowEnd implements textrows.Syntax. It skips quoted fields, whose newlines do not end a row.
func (d dialect) FindRowEnd(data []byte, target int) int {
	end := 0
	for start := 0; ; {
		// Bounding the search by the line that contains target keeps the running time linear.
		searchEnd := textrows.FindLineEnd(data, start, len(data), target, d.newline)
		if searchEnd == 0 {
			return end
		}
		for start < searchEnd {
			distance := bytes.IndexByte(data[start:searchEnd], '"')
			if distance < 0 {
				return searchEnd
			}
			quote := start + distance
			end = max(end, textrows.FindLineEnd(data, start, quote, quote, d.newline))
			if start = quote + 1; d.isOpeningQuote(data, quote) {
				if start = findClosingQuote(data, quote) + 1; start == 0 {
					return end
				}
			}
		}
	}
}

// isOpeningQuote reports whether data[quote] starts a field, unlike the quote in 5" disk.
func (d dialect) isOpeningQuote(data []byte, quote int) bool {
	for quote > 0 && data[quote-1] == ' ' {
		quote--
	}
	return quote == 0 || data[quote-1] == d.delimiter || data[quote-1] == d.newline
}

// scanEmptyRow returns the length of the row at data[start:] if all its cells are empty, and 0 otherwise.
func (d dialect) scanEmptyRow(data []byte, start int) int {
	for i := start; ; i++ {
		switch c := data[i]; {
		case c == d.newline:
			return i + 1 - start
		case c == '"' && data[i+1] == '"' && data[i+2] != '"':
			i++
		case c != d.delimiter && c != ' ' && c != '\t' && c != '\r':
			return 0
		}
	}
}
