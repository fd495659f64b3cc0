package scoring

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/memory"
)

// The budgets select a schedule, and never affect a result.
const (
	// maxConcurrentFileBytes limits the tables and arrays of the seeds and metrics that run concurrently.
	maxConcurrentFileBytes = 512 << 20
	// maxConcurrentTaskBytes limits the sum of estimateTaskBytes over the running tasks.
	maxConcurrentTaskBytes = 1 << 30
	bytesPerCell           = 8
)

// runSteps runs steps concurrently. If their files exceed the budget, it runs the unfinished steps in parts.
func (s *schedule) runSteps(ctx context.Context, steps []*step) error {
	maxBytes := s.evaluator.maxFileBytes
	if len(steps) == 1 && len(s.splitStep(steps[0])) == 1 {
		maxBytes = math.MaxInt64
	}
	budgetCtx, budget := memory.WithBudget(ctx, maxBytes)
	if err := s.runConcurrently(budgetCtx, steps); !budget.IsExceeded() {
		return err
	}
	return s.runInParts(ctx, slices.DeleteFunc(slices.Clone(steps), func(step *step) bool { return step.isComplete }))
}

// runBudgetedStep calls runStep, and discards its result if the budget of ctx is exceeded, since a decoder may report that as invalid data.
func (s *schedule) runBudgetedStep(ctx context.Context, step *step, advanceProgress func()) error {
	stepCtx, account := memory.WithAccount(ctx)
	defer account.Release()
	err := s.runStep(stepCtx, step, advanceProgress)
	if memory.FromContext(ctx).IsExceeded() {
		return memory.ErrExceeded
	}
	step.isComplete = true
	return err
}

// stepPart is the tasks of parent that read the same files, with only their tables.
type stepPart struct {
	*step
	parent *step
	// key identifies those files, and is the same for each seed.
	key string
}

// splitStep returns parts that contain each task of parent once, each table, and each pair of tables that checkCopy compares.
func (s *schedule) splitStep(parent *step) (parts []stepPart) {
	partByKey, isIncluded := map[string]*step{}, map[string]bool{}
	ensurePart := func(definitions []*gate.Table, files []string) *step {
		var names []string
		for _, t := range definitions {
			if names = append(names, t.Name); t.SameRows != nil {
				names = append(names, t.SameRows.As)
			}
		}
		names = slices.Compact(slices.Sorted(slices.Values(names)))
		key := fmt.Sprintf("%q %q", names, files)
		if partByKey[key] == nil {
			part := &step{tableSet: parent.tableSet}
			part.tables = slices.DeleteFunc(slices.Clone(parent.tables), func(t *seedTable) bool { return !slices.Contains(names, t.Name) })
			partByKey[key], parts = part, append(parts, stepPart{part, parent, key})
		}
		for _, name := range names {
			isIncluded[name] = true
		}
		return partByKey[key]
	}
	for _, t := range parent.tasks {
		part := ensurePart(s.listTaskTables(t.metric), t.metric.Plan.Files)
		part.tasks = append(part.tasks, t)
	}
	realTable := parent.findTable(metric.Real)
	for _, t := range parent.tables {
		if realTable != nil && len(s.usages[t.Table].sampleColumns) > 0 {
			ensurePart([]*gate.Table{realTable.Table, t.Table}, nil)
		} else if !isIncluded[t.Name] {
			ensurePart([]*gate.Table{t.Table}, nil)
		}
	}
	return parts
}

// runInParts runs one part of steps at a time, with only its files in memory.
func (s *schedule) runInParts(ctx context.Context, steps []*step) error {
	var parts []stepPart
	total := 0
	for _, step := range steps {
		step.copyErr, parts = nil, append(parts, s.splitStep(step)...)
		total += len(step.tasks)
	}
	// In this order, a file that every seed reads is parsed once for each key.
	slices.SortStableFunc(parts, func(a, b stepPart) int { return cmp.Compare(a.key, b.key) })
	var loadedTableFiles []*tableFile
	for _, f := range s.files {
		// Only unloadFiles releases a file from now on.
		f.referenceCount.Store(math.MaxInt32)
		if loadedTableFiles = append(loadedTableFiles, f); f.content == nil {
			f.unloadContent()
		}
	}
	advanceProgress := s.evaluator.startProgress(total + len(parts))
	for _, part := range parts {
		files := part.listFiles()
		unloadFiles(slices.DeleteFunc(loadedTableFiles, func(f *tableFile) bool { return slices.Contains(files, f) }))
		loadedTableFiles = files
		for _, t := range part.tables {
			t.err = nil
		}
		if err := s.runStep(ctx, part.step, advanceProgress); err != nil {
			return err
		}
		if part.parent.findCopyIndex(part.copyErr) < part.parent.findCopyIndex(part.parent.copyErr) {
			part.parent.copyErr = part.copyErr
		}
	}
	unloadFiles(loadedTableFiles)
	return nil
}

// findCopyIndex returns the index of the table that copyErr, a result of checkCopy, is about. It returns math.MaxInt for nil.
func (s *step) findCopyIndex(copyErr error) int {
	inputErr, ok := input.AsError(copyErr)
	if !ok {
		return math.MaxInt
	}
	return slices.IndexFunc(s.tables, func(t *seedTable) bool { return t.ref.Path == inputErr.Path })
}

// unloadFiles unloads files. If they are large, it collects them at once, so that the next files reuse their memory.
func unloadFiles(files []*tableFile) {
	if computeFileBytes(files) > maxConcurrentFileBytes/8 {
		defer runtime.GC()
	}
	for _, f := range files {
		f.unloadContent()
	}
}

func computeFileBytes(files []*tableFile) (byteCount int64) {
	for _, f := range files {
		byteCount += f.account.UsedBytes()
	}
	return byteCount
}

// unloadContent makes the next loadContent parse the file again. No other goroutine may be using f.
func (f *tableFile) unloadContent() {
	f.account.Release()
	f.once, f.content, f.err, f.account = sync.Once{}, nil, nil, nil
}

// reserveDerivedTables reserves memory for the copies that `holdout` and `same_rows` make of the loaded files.
func (s *tableSet) reserveDerivedTables(ctx context.Context) error {
	byteCount := 0
	for _, t := range s.tables {
		if content := t.file.content; content != nil && (t.Holdout != nil || t.SameRows != nil) {
			byteCount += content.RowCount * (len(content.Columns) + len(s.usages[t.Table].frozenColumns)) * bytesPerCell
		}
	}
	return memory.FromContext(ctx).Reserve(byteCount)
}

// estimateTaskBytes takes the working memory of m to be one copy of the columns that it reads, at most maxConcurrentTaskBytes.
func (s *tableSet) estimateTaskBytes(m *gate.Metric) (byteCount int64) {
	for _, name := range m.Plan.Tables {
		if t := s.findTable(name); t.isValid() && t.rows != nil {
			byteCount += int64(t.rows.RowCount * len(m.Plan.ListColumns(name)) * bytesPerCell)
		}
	}
	return min(byteCount, maxConcurrentTaskBytes)
}
