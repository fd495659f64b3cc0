// Package document defines a format-independent document tree and renders it as terminal text and Markdown;
// package html renders it as HTML. Text in a document is unescaped: each renderer escapes it.
package document

import (
	"slices"
	"strings"
)

// Document is a result's title, its summary facts and its detail blocks.
type Document struct {
	Status Status
	Title  Line
	Facts  []Line
	Blocks []Block
}

// Status is the state of a title, an item or a row. Each has a distinct symbol as well as a colour.
type Status int

// Values of Status.
const (
	NoStatus Status = iota
	Pass
	Fail
	Warn
	Inconclusive
	Pending
	Info
)

type statusStyle struct{ name, symbol, emoji, ansi string }

var statusStyles = [...]statusStyle{
	NoStatus:     {},
	Pass:         {"pass", "✓", "✅", "32"},
	Fail:         {"fail", "✗", "❌", "31"},
	Warn:         {"warning", "!", "⚠️", "33"},
	Inconclusive: {"inconclusive", "?", "❔", "33"},
	Pending:      {"pending", "»", "✋", "35"},
	Info:         {"note", "•", "ℹ️", "36"},
}

// String returns the name of s, which is also its CSS class.
func (s Status) String() string { return statusStyles[s].name }

// Symbol returns s as one single-width character.
func (s Status) Symbol() string { return statusStyles[s].symbol }

// Rank is the truncation order of a block: the highest rank is omitted first. A block's effective rank is at least
// that of its container.
type Rank int

// Values of Rank.
const (
	Essential Rank = iota
	Main
	Detail
	Bulk
)

// Block is a Paragraph, a Listing, a List, a Table, a Section or Figures.
type Block interface{ rank() Rank }

// Paragraph is text that may be wrapped.
type Paragraph struct {
	Line Line
	Rank Rank
}

// Listing is preformatted text, such as a command or a diff.
type Listing struct {
	Language string
	Lines    []string
	// NoIndent disables indentation in terminal output, for Lines whose leading whitespace is significant.
	NoIndent bool
	Rank     Rank
}

// List is a bulleted list.
type List []Item

// Item is one entry of a List, with its nested blocks.
type Item struct {
	Status Status
	Line   Line
	Body   []Block
	Rank   Rank
}

// Table contains columns and rows. Renderers omit a column whose cells are all empty.
type Table struct {
	Columns []Column
	Rows    []Row
}

// Column is a table's column.
type Column struct {
	Title   string
	Numeric bool
}

// Row is a table's row. It may have fewer cells than there are columns.
type Row struct {
	Status Status
	Cells  []Line
	// Heading is set on a row that is the header of the following rows.
	Heading bool
	Rank    Rank
}

// Section is a titled group of blocks. If Collapsed is set, only the title is initially visible.
type Section struct {
	Status    Status
	Title     Line
	Collapsed bool
	Blocks    []Block
	Rank      Rank
}

// Figures is a block of plots, rendered only in HTML.
type Figures []Figure

// Figure is a plot with its caption. SVG is trusted markup from package chart.
type Figure struct {
	Status  Status
	Title   Line
	Caption Line
	SVG     string
}

func (p Paragraph) rank() Rank { return p.Rank }
func (l Listing) rank() Rank   { return l.Rank }
func (i Item) rank() Rank      { return i.Rank }
func (r Row) rank() Rank       { return r.Rank }
func (s Section) rank() Rank   { return s.Rank }
func (l List) rank() Rank      { return computeMinRank(l) }
func (t Table) rank() Rank     { return computeMinRank(t.Rows) }
func (Figures) rank() Rank     { return Bulk }

func computeMinRank[T Block](parts []T) Rank {
	lowestRank := Bulk
	for _, part := range parts {
		if lowestRank = min(lowestRank, part.rank()); lowestRank == Essential {
			break
		}
	}
	return lowestRank
}

// NewColumns returns one column per title. A "#" prefix makes the column numeric.
func NewColumns(titles ...string) []Column {
	columns := make([]Column, len(titles))
	for i, title := range titles {
		columns[i].Title, columns[i].Numeric = strings.CutPrefix(title, "#")
	}
	return columns
}

// NewCells converts each element of parts to a cell with BuildLine.
func NewCells(parts ...any) []Line {
	lines := make([]Line, len(parts))
	for i, part := range parts {
		lines[i] = BuildLine(part)
	}
	return lines
}

// Cell returns the cell at index column, or nil if the row is shorter.
func (r Row) Cell(column int) Line {
	if column >= len(r.Cells) {
		return nil
	}
	return r.Cells[column]
}

// ListNonEmptyColumns returns the indexes of the columns that have a non-empty cell.
func (t Table) ListNonEmptyColumns() []int {
	var indexes []int
	for column := range t.Columns {
		if slices.ContainsFunc(t.Rows, func(r Row) bool { return len(r.Cell(column)) > 0 }) {
			indexes = append(indexes, column)
		}
	}
	return indexes
}

// OmitEmpty returns blocks without the empty ones, so that callers need not check.
func OmitEmpty(blocks ...Block) []Block {
	return slices.DeleteFunc(slices.Clone(blocks), func(block Block) bool {
		switch b := block.(type) {
		case Paragraph:
			return len(b.Line) == 0
		case Listing:
			return len(b.Lines) == 0
		case List:
			return len(b) == 0
		case Table:
			return len(b.Rows) == 0
		case Section:
			return len(b.Blocks) == 0
		case Figures:
			return len(b) == 0
		}
		return true
	})
}

// NewCollapsedSection returns a collapsed section that contains the non-empty blocks.
func NewCollapsedSection(title string, rank Rank, blocks ...Block) Section {
	return Section{Title: BuildLine(title), Collapsed: true, Rank: rank, Blocks: OmitEmpty(blocks...)}
}

// NewCollapsedTable returns a collapsed section that contains table. Its title ends with the number of non-heading rows.
func NewCollapsedTable(title string, rank Rank, table Table) Section {
	count := 0
	for _, row := range table.Rows {
		if !row.Heading {
			count++
		}
	}
	return NewCollapsedSection(title+" ("+FormatInteger(count)+")", rank, table)
}
