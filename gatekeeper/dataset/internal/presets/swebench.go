package presets

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/datafile"
)

var sweBench = Preset{
	Name: "swe-bench", Keys: []string{"instance_id"}, Score: "resolved", OmitsFailures: true,
	Matches:   func(s *Sample) bool { return s.first["resolved_ids"].isList() || s.first["resolved"].isList() },
	NewReader: func(log *Log) Reader { return sweBenchReader{log} },
}

// sweBenchReader reads the report of SWE-bench's harness, or the results.json of its leaderboard.
type sweBenchReader struct{ log *Log }

func (sweBenchReader) Finish() error { return nil }

func (r sweBenchReader) ReadFile(ctx context.Context, file *datafile.File) error {
	return forEachObject(ctx, file, func(report object, _ int) error {
		resolvedByID, err := readInstanceLists(report)
		if err != nil {
			return err
		}
		total, hasTotal := report["total_instances"].toNumber()
		switch {
		case hasTotal && total < float64(len(resolvedByID)):
			return newMismatchError("total_instances", total, float64(len(resolvedByID)))
		case !hasTotal && !r.log.HasSameRows:
			return datafile.Errorf("the file has no total_instances, so its denominator is unknown. Add \"same_rows\" with a frozen table that lists every instance_id.")
		}
		for i, id := range slices.Sorted(maps.Keys(resolvedByID)) {
			repository := id[:max(0, strings.LastIndexByte(id, '-'))]
			columns := object{"instance_id": encodeText(id), "repo": encodeText(strings.Replace(repository, "__", "/", 1)), "resolved": encodeFlag(resolvedByID[id])}
			if err := r.log.addRecord("instance", i+1, columns, nil); err != nil {
				return err
			}
		}
		// The instances that no list names are unresolved. Under same_rows, the other table has their ids.
		for i := len(resolvedByID); float64(i) < total && !r.log.HasSameRows; i++ {
			if err := r.log.addRecord("unlisted instance", i+1, object{"instance_id": null, "repo": null, "resolved": encodeFlag(false)}, nil); err != nil {
				return err
			}
		}
		return nil
	})
}

func readInstanceLists(report object) (resolvedByID map[string]bool, err error) {
	lists := []string{"resolved_ids", "unresolved_ids", "error_ids", "empty_patch_ids", "incomplete_ids"}
	if !report[lists[0]].isList() {
		lists = []string{"resolved", "no_generation", "no_logs"}
	}
	if !report[lists[0]].isList() {
		return nil, newWrongFormatError("a SWE-bench report")
	}
	resolvedByID = map[string]bool{}
	for listIndex, list := range lists {
		count := 0
		for _, item := range report[list].iterateItems() {
			id := item.toText()
			if count++; !item.isString() || id == "" || resolvedByID[id] {
				return nil, datafile.Errorf("entry %d of %q is not an id, or repeats a resolved one. Run the evaluation again, and use its report unchanged.", count, list)
			}
			if resolvedByID[id] = listIndex == 0; len(resolvedByID) > maxRecords {
				return nil, newTooManyRecordsError()
			}
		}
		if name, ok := strings.CutSuffix(list, "_ids"); ok && report[list] != nil {
			if err := checkAggregate(name+"_instances", report[name+"_instances"], float64(count)); err != nil {
				return nil, err
			}
		}
	}
	return resolvedByID, nil
}
