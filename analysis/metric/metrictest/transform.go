package metrictest

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
)

// ShuffleRows permutes the rows of every table, array and operand of in, which must come from
// Fixture.NewInput. Inputs with the same row count get the same permutation.
func ShuffleRows(in *metric.Input) {
	selectRows(in, func(rowCount int) []int32 {
		rows := make([]int32, rowCount)
		for i, row := range rand.New(rand.NewPCG(1, 2)).Perm(rowCount) {
			rows[i] = int32(row)
		}
		return rows
	})
}

// selectRows replaces every table, array and operand of in with the rows that listRows returns for its row count.
func selectRows(in *metric.Input, listRows func(rowCount int) []int32) {
	for name, t := range in.Tables {
		in.Tables[name] = t.Select(listRows(t.RowCount))
	}
	for name, values := range in.Values {
		in.Values[name] = selectChunks(values, len(values), listRows(len(values)))
	}
	files := in.Files.(Files)
	for _, array := range files.Arrays {
		rows := listRows(array.Shape[0])
		array.Float32 = selectChunks(array.Float32, array.Shape[0], rows)
		array.Float64 = selectChunks(array.Float64, array.Shape[0], rows)
		array.Shape[0] = len(rows)
	}
	files.ItemNames = selectChunks(files.ItemNames, len(files.ItemNames), listRows(len(files.ItemNames)))
	in.Files = files
}

// selectChunks divides elements into chunkCount equal chunks, and concatenates those at indices.
func selectChunks[T any](elements []T, chunkCount int, indices []int32) (selected []T) {
	for _, i := range indices {
		size := len(elements) / chunkCount
		selected = append(selected, elements[int(i)*size:][:size]...)
	}
	return selected
}

// vector is a column, array or operand whose cells can be made missing.
type vector struct {
	path, name string
	// isEvaluated is true if no value of the metric can be computed without this vector.
	isEvaluated bool
	length      int
	setMissing  func(cell int)
}

// listVectors returns the vectors of in that plan reads.
func listVectors(in metric.Input, plan metric.Plan) (vectors []vector) {
	for _, tableName := range plan.Tables {
		t := in.Tables[tableName]
		for _, plannedColumn := range plan.ListColumns(tableName) {
			column, _ := t.Column(plannedColumn.Name) // checkOracle reports a missing column
			if column == nil {
				continue
			}
			vectors = append(vectors, vector{t.Path, plannedColumn.Name, plannedColumn.FromCandidate, t.RowCount, func(row int) {
				if column.IsText() {
					column.Codes[row] = -1
				} else {
					column.Numbers[row] = math.NaN()
				}
			}})
		}
	}
	for _, path := range plan.Files {
		if array := in.Files.(Files).Arrays[path]; array != nil {
			vectors = append(vectors, vector{path, "the array", false, len(array.Float32) + len(array.Float64), func(i int) {
				if array.Float32 != nil {
					array.Float32[i] = float32(math.NaN())
				} else {
					array.Float64[i] = math.NaN()
				}
			}})
		}
	}
	for _, name := range plan.Operands {
		if values := in.Values[name]; values != nil {
			vectors = append(vectors, vector{"the operands", name, true, len(values), func(i int) { values[i].Number = math.NaN() }})
		}
	}
	return vectors
}

// flattenInput returns all numbers and text codes of in, in a deterministic order.
func flattenInput(in metric.Input) (numbers []float64) {
	for _, column := range slices.Concat(in.Tables[metric.Real].Columns, in.Tables[metric.Candidate].Columns) {
		numbers = appendNumbers(append(numbers, column.Numbers...), column.Codes)
	}
	arrays := in.Files.(Files).Arrays
	for _, path := range slices.Sorted(maps.Keys(arrays)) {
		numbers = appendNumbers(append(numbers, arrays[path].Float64...), arrays[path].Float32)
	}
	for _, name := range slices.Sorted(maps.Keys(in.Values)) {
		for _, value := range in.Values[name] {
			numbers = append(numbers, value.Number)
		}
	}
	return numbers
}

func appendNumbers[T int32 | float32](numbers []float64, elements []T) []float64 {
	for _, element := range elements {
		numbers = append(numbers, float64(element))
	}
	return numbers
}
