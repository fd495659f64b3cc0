package dataset

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/datafile"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/memory"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/pyjson"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// ReadItems returns the item name of each row of an array. A .json file contains {item: row} or
// [item, …]; any other file has one item per line. The name of a row without an item is "".
func ReadItems(ctx context.Context, files source.Files, path string) ([]string, error) {
	data, err := source.ReadFile(ctx, files, path, pyjson.MaxBytes)
	if err != nil {
		return nil, err
	}
	if err := memory.FromContext(ctx).Reserve(len(data)); err != nil {
		return nil, err
	}
	parseItems := parseItemLines
	if strings.HasSuffix(strings.ToLower(path), ".json") {
		parseItems = parseItemJSON
	}
	items, err := parseItems(data)
	if err == nil {
		err = checkDistinctItems(items)
	}
	return items, datafile.SetErrorPath(path, err)
}

const maxItems = 5_000_000

func newTooManyItemsError() error {
	return datafile.Errorf("the file exceeds the limit of %d items. Remove the least frequent items.", maxItems)
}

func parseItemLines(data []byte) ([]string, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, err
	}
	var items []string
	const padding = " \t\r\n"
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimRight(string(data), padding))
	for line := range strings.Lines(text) {
		if items = append(items, strings.TrimRight(line, padding)); len(items) > maxItems {
			return nil, newTooManyItemsError()
		}
	}
	return items, nil
}

func parseItemJSON(data []byte) ([]string, error) {
	value, err := pyjson.Parse(data)
	if inputErr, ok := input.AsError(err); ok {
		// The parser's message may quote an item.
		inputErr.Problem = "the file is not valid JSON, has a duplicate item or exceeds a JSON size limit. Write it again with json.dump."
	}
	if err != nil {
		return nil, err
	}
	switch value := value.(type) {
	case map[string]any:
		return orderItemsByRow(value)
	case []any:
		items := make([]string, len(value))
		for row, item := range value {
			switch item.(type) {
			case string, json.Number:
				items[row] = fmt.Sprint(item)
			default:
				return nil, datafile.Errorf("entry %d is not a string. List the items in the order of their rows.", row+1)
			}
		}
		return items, nil
	}
	return nil, datafile.Errorf("the top-level value is neither {item: row} nor a list of items. Use one of these forms.")
}

func orderItemsByRow(rows map[string]any) ([]string, error) {
	items, assignedCount := []string{}, 0
	for item, value := range rows {
		literal, _ := value.(json.Number)
		rowValue, err := literal.Float64()
		row := int(rowValue)
		if err != nil || float64(row) != rowValue || row < 0 || row >= maxItems {
			break
		}
		if items = append(items, make([]string, max(0, row+1-len(items)))...); items[row] == "" {
			items[row], assignedCount = item, assignedCount+1
		}
	}
	if assignedCount < len(rows) {
		return nil, datafile.Errorf("each item must have a distinct row index, an integer from 0 to the limit of %d. Write {item: row}.", maxItems)
	}
	return items, nil
}

func checkDistinctItems(items []string) error {
	if len(items) > maxItems {
		return newTooManyItemsError()
	}
	rows := make(map[string]int, len(items))
	for row, item := range items {
		if firstRow, duplicate := rows[item]; duplicate && item != "" {
			return datafile.Errorf("entries %d and %d are the same item. Use a distinct item for each row.", firstRow+1, row+1)
		}
		rows[item] = row
	}
	return nil
}
