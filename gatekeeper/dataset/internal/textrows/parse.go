package textrows

import (
	"context"
	"fmt"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/parallel"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/buffer"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/column"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/datafile"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/limit"
)

// Syntax is a format that stores a table as rows of text.
type Syntax interface {
	// FindRowEnd returns the end offset of a row near target, or 0 if data contains no complete row.
	FindRowEnd(data []byte, target int) int
	// ParseBlock parses block.Data into block.Sinks, which correspond to builders by index.
	ParseBlock(block *Block, builders []*column.Builder) error
}

// parsePass is one pass over a text file.
type parsePass struct {
	reader   *Reader
	syntax   Syntax
	builders []*column.Builder
	blocks   []Block
	rowCount int
	lines    lineIndex
	// deferred lists the columns whose first text cell came after the first batch.
	deferred []*column.Builder
}

// ReadColumns parses the rows after the header. Numbers are parsed directly into builders, so a
// column whose first text cell comes after the first batch requires a second pass over the file.
func (r *Reader) ReadColumns(ctx context.Context, syntax Syntax, builders []*column.Builder) (*column.Set, error) {
	firstPass, headerBytes := parsePass{reader: r, syntax: syntax, builders: slices.Clone(builders)}, r.consumedBytes
	if err := firstPass.parseFile(ctx); err != nil {
		return nil, err
	}
	if len(firstPass.deferred) > 0 {
		secondPass, err := datafile.Decode(ctx, r.file.Source, r.file.Path, func(file *datafile.File) (*parsePass, error) {
			reader, err := Open(file)
			if err != nil {
				return nil, err
			}
			reader.Discard(min(headerBytes, len(reader.Pending)))
			pass := &parsePass{reader: reader, syntax: syntax, builders: firstPass.deferred}
			return pass, pass.parseFile(ctx)
		})
		if err != nil {
			return nil, err
		}
		if secondPass.rowCount != firstPass.rowCount {
			return nil, fmt.Errorf("reading %s: %w", r.file.Path, datafile.ErrModified)
		}
	}
	return &column.Set{RowCount: firstPass.rowCount, Builders: builders, FormatPosition: firstPass.lines.formatPosition}, nil
}

// parseFile parses each batch while it reads the next.
func (p *parsePass) parseFile(ctx context.Context) error {
	for isLastBatch := false; !isLastBatch; {
		isLastBatch = p.reader.AtEOF
		spans, err := p.reader.splitBatch(p.syntax)
		if err != nil {
			return err
		}
		progress := p.reader.file.Progress()
		err = parallel.ForEach(ctx, 2, func(job int) error {
			if job == 0 {
				return p.parseBatch(ctx, spans, progress)
			}
			if isLastBatch {
				return nil
			}
			return p.reader.readBatch()
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *parsePass) parseBatch(ctx context.Context, spans []span, progress float64) error {
	if err := p.prepareBlocks(spans, progress); err != nil {
		return err
	}
	blocks := p.blocks[:len(spans)]
	if err := parallel.ForEach(ctx, len(blocks), func(i int) error { return p.syntax.ParseBlock(&blocks[i], p.builders) }); err != nil {
		return err
	}
	var converted []*column.Builder
	for i, builder := range p.builders {
		if slices.ContainsFunc(blocks, func(b Block) bool { return b.Sinks[i].hasNonNumeric }) {
			builder.ConvertToText()
			converted = append(converted, builder)
		}
	}
	if len(converted) > 0 {
		if p.rowCount > 0 {
			p.deferred = append(p.deferred, converted...)
			p.builders = slices.DeleteFunc(p.builders, func(b *column.Builder) bool { return slices.Contains(converted, b) })
		}
		return p.parseBatch(ctx, spans, progress)
	}
	for _, block := range blocks {
		for _, entry := range block.lines {
			p.lines = p.lines.appendRow(p.rowCount+int(entry.row), int(entry.line))
		}
		p.rowCount += block.RowCount
	}
	return parallel.ForEach(ctx, len(p.builders), func(i int) error { return appendCells(p.builders[i], i, blocks) })
}

// prepareBlocks reserves one row per line of spans at the end of each builder.
func (p *parsePass) prepareBlocks(spans []span, progress float64) error {
	requiredRows := p.rowCount
	for _, s := range spans {
		requiredRows += s.lineCount
	}
	if err := limit.CheckRowCount(requiredRows, len(p.builders)+len(p.deferred)); err != nil {
		return err
	}
	capacity := estimateRowCount(requiredRows, progress, limit.ComputeMaxRows(len(p.builders)))
	for _, builder := range p.builders {
		if oldCapacity := max(cap(builder.Codes), cap(builder.Numbers)); oldCapacity < requiredRows {
			if err := p.reader.file.Memory.Reserve((capacity - oldCapacity) * column.MaxCellBytes); err != nil {
				return err
			}
		}
		if builder.IsText && cap(builder.Codes) < requiredRows {
			builder.Codes = buffer.Reserve(builder.Codes, capacity)
		} else if !builder.IsText && cap(builder.Numbers) < requiredRows {
			builder.Numbers = buffer.Reserve(builder.Numbers, capacity)
		}
	}
	p.blocks = append(p.blocks, make([]Block, max(0, len(spans)-len(p.blocks)))...)
	row := p.rowCount
	for i, s := range spans {
		p.blocks[i].reset(s, p.builders, row)
		row += s.lineCount
	}
	return nil
}

// estimateRowCount extrapolates rowsRead to the entire file, to avoid reallocating the columns.
// From maxRows/3 it returns maxRows, because a reallocation of that size would exhaust memory.
func estimateRowCount(rowsRead int, progress float64, maxRows int) int {
	if progress >= 1 {
		return rowsRead
	}
	if estimate := 1.25 * float64(rowsRead) / max(progress, 1e-6); estimate < float64(maxRows/3) {
		return int(estimate)
	}
	return maxRows
}

// appendCells appends each block's Sinks[sinkIndex] to builder. Numbers are moved only to close
// the gaps left by lines that are not rows.
func appendCells(builder *column.Builder, sinkIndex int, blocks []Block) error {
	for _, block := range blocks {
		sink := block.Sinks[sinkIndex]
		if !builder.IsText {
			builder.Numbers = append(builder.Numbers, sink.Numbers[:block.RowCount]...)
		}
		start := int32(0)
		for _, end := range sink.cellEnds {
			if err := builder.AppendText(sink.text[start:end]); err != nil {
				return err
			}
			start = end
		}
	}
	return nil
}
