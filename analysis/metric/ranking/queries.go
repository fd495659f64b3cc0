package ranking

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/metric/internal/dictionary"
	"github.com/gatekeeper/gatekeeper/analysis/table"
)

// queryResult contains everything that a measure needs of one query.
type queryResult struct {
	// grades contains the positive relevance grades in descending order.
	grades []float64
	// hits contains the retrieved items that have a positive grade, by ascending rank.
	hits []hit
}

type hit struct {
	rank      int // 1-based
	row       int32
	relevance float64
}

// itemList is the run or the judgements, with its rows grouped by query.
type itemList struct {
	queries, items *table.Column
	// values contains the scores or the relevance grades.
	values []float64
	// The rows of query q are rows[starts[q]:starts[q+1]].
	rows, starts []int32
}

func readItemList(t *table.Table, query, item, value string) (*itemList, error) {
	queries, queryErr := t.Column(query)
	items, itemErr := t.RequireCompleteColumn(item)
	values, valueErr := t.ReadFloats(value)
	return &itemList{queries: queries, items: items, values: values}, cmp.Or(queryErr, itemErr, valueErr)
}

// groupRows sorts the rows by their query's code, which is less than queryCount.
func (l *itemList) groupRows(codes []int32, queryCount int) error {
	if err := dictionary.RequireComplete(l.queries, codes); err != nil {
		return err
	}
	l.rows, l.starts = make([]int32, len(codes)), make([]int32, queryCount+2)
	for _, code := range codes {
		l.starts[code+2]++
	}
	for i := 2; i < len(l.starts); i++ {
		l.starts[i] += l.starts[i-1]
	}
	for row, code := range codes {
		l.rows[l.starts[code+1]] = int32(row)
		l.starts[code+1]++
	}
	return nil
}

func (l *itemList) getRows(query int) []int32 { return l.rows[l.starts[query]:l.starts[query+1]] }

func (l *itemList) newDuplicateError(row, previousRow int32) error {
	return l.items.NewCellError(int(row), fmt.Sprintf("repeats the item of %s for the same query; list each item once", l.items.LocateRow(int(previousRow))))
}

func (l *itemList) requireUniqueItems(rows []int32, index *rowIndex) error {
	index.reset(len(rows))
	for _, row := range rows {
		var key float64
		if l.items.IsText() {
			key = float64(l.items.Codes[row])
		} else {
			key = l.items.Numbers[row]
		}
		entry := index.findEntry(key)
		if entry.isOccupied {
			return l.newDuplicateError(row, entry.row)
		}
		*entry = indexEntry{key, row, true}
	}
	return nil
}

// compareRanks orders two rows of a run by descending score, and then by descending item id as text.
func (l *itemList) compareRanks(a, b int32) int {
	switch {
	case l.values[a] > l.values[b]:
		return -1
	case l.values[a] < l.values[b]:
		return 1
	case a == b:
		return 0
	}
	return strings.Compare(l.items.Value(int(b)).String(), l.items.Value(int(a)).String())
}

// rankHits sorts hits and sets their ranks among rows. It takes O(len(rows) × log len(hits)) time, since the other rows are not sorted.
func (l *itemList) rankHits(hits []hit, rows []int32) {
	slices.SortFunc(hits, func(a, b hit) int { return l.compareRanks(a.row, b.row) })
	for _, row := range rows {
		low, high := 0, len(hits)
		for low < high {
			if middle := (low + high) / 2; l.compareRanks(hits[middle].row, row) < 0 {
				low = middle + 1
			} else {
				high = middle
			}
		}
		if low < len(hits) {
			hits[low].rank++
		}
	}
	for i := 1; i < len(hits); i++ {
		hits[i].rank += hits[i-1].rank
	}
}

// loadQueries returns the queries of this group's judgements, in order of first appearance.
func (o *columnOptions) loadQueries(ctx context.Context, e *metric.Evaluation) ([]queryResult, error) {
	qrels, err := e.SelectTableRows(o.Qrels)
	if err != nil {
		return nil, err
	}
	type queriesKey struct {
		qrels, run *table.Table
		columns    columnOptions
	}
	run := e.Tables[cmp.Or(e.Table, metric.Candidate)]
	return e.Memo.Get(queriesKey{qrels, run, *o}, func() ([]queryResult, error) {
		j, err := o.joinQueries(qrels, run)
		if err != nil {
			return nil, err
		}
		// A group may consist of omitted queries, which score 0.
		if qrels == e.Tables[o.Qrels] && j.run.starts[j.queryCount] == 0 {
			return nil, dictionary.NewDisjointError(run.Path, j.run.queries, j.qrels.queries)
		}
		const blockSize = 256
		queries := make([]queryResult, j.queryCount)
		return queries, metric.ForEachBlock(ctx, len(queries), blockSize, func(start, end int) (err error) {
			var buffers queryBuffers
			for query := start; query < end && err == nil; query++ {
				queries[query], err = j.evaluateQuery(query, &buffers)
			}
			return err
		})
	})
}

// join is a run and its judgements with common codes. The first queryCount queries are the judged ones.
type join struct {
	qrels, run         *itemList
	qrelsKeys, runKeys []float64
	queryCount         int
}

func (o *columnOptions) joinQueries(qrelsTable, runTable *table.Table) (*join, error) {
	qrels, qrelsErr := readItemList(qrelsTable, o.Query, o.Item, o.Relevance)
	run, runErr := readItemList(runTable, o.Query, o.Item, o.Score)
	if err := cmp.Or(qrelsErr, runErr); err != nil {
		return nil, err
	}
	queries, qrelsCodes := dictionary.New(qrels.queries)
	runCodes := queries.Encode(run.queries)
	j := &join{qrels: qrels, run: run, queryCount: queries.ReferenceCount}
	j.qrelsKeys, j.runKeys = table.EncodeComparable(qrels.items, run.items)
	return j, cmp.Or(qrels.groupRows(qrelsCodes, len(queries.Values)), run.groupRows(runCodes, len(queries.Values)))
}

// queryBuffers is the scratch space of evaluateQuery.
type queryBuffers struct {
	qrels, retrieved rowIndex
	hits             []hit
}

func (j *join) evaluateQuery(query int, b *queryBuffers) (q queryResult, err error) {
	qrelsRows, runRows := j.qrels.getRows(query), j.run.getRows(query)
	if err := cmp.Or(j.qrels.requireUniqueItems(qrelsRows, &b.qrels), j.run.requireUniqueItems(runRows, &b.retrieved)); err != nil {
		return q, err
	}
	b.qrels.reset(len(qrelsRows))
	for _, row := range qrelsRows {
		if grade := j.qrels.values[row]; grade > 0 {
			q.grades = append(q.grades, grade)
			*b.qrels.findEntry(j.qrelsKeys[row]) = indexEntry{j.qrelsKeys[row], row, true}
		}
	}
	slices.Sort(q.grades)
	slices.Reverse(q.grades)
	b.retrieved.reset(len(q.grades))
	b.hits = b.hits[:0]
	for _, row := range runRows {
		if judgement := b.qrels.findEntry(j.runKeys[row]); judgement.isOccupied {
			// Different spellings, such as 7 and 7.0, can match the same judgement.
			previous := b.retrieved.findEntry(judgement.key)
			if previous.isOccupied {
				return q, j.run.newDuplicateError(row, previous.row)
			}
			*previous = indexEntry{judgement.key, row, true}
			b.hits = append(b.hits, hit{row: row, relevance: j.qrels.values[judgement.row]})
		}
	}
	j.run.rankHits(b.hits, runRows)
	q.hits = slices.Clone(b.hits)
	return q, nil
}
