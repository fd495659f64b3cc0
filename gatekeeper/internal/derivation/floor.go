package derivation

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/contract"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

const (
	// maxReadCount limits the number of objects and values that lookups read in one file.
	maxReadCount    = 10_000_000
	maxPathSegments = 100
)

// floorFile is a parsed and indexed floor file.
type floorFile struct {
	path string
	root any
	// byKey indexes every {mean, sd} object by its key.
	byKey map[string][]*statistics
	// resolved caches lookups, because many rules may reference one floor with many values.
	resolved  map[floorQuery]queryResult
	readCount int
}

// floorQuery contains a rule's `floor_path`, `floor_key` and `key`.
type floorQuery struct{ pointer, ancestorKey, key string }

type queryResult struct {
	floor report.Floor
	err   error
}

// jsonPath is a path into a file, as a linked list from the last segment to the root.
type jsonPath struct {
	parent  *jsonPath
	segment string
}

func (p *jsonPath) listSegments() []string {
	var segments []string
	for ; p != nil; p = p.parent {
		segments = append(segments, p.segment)
	}
	slices.Reverse(segments)
	return segments
}

func (p *jsonPath) String() string { return "`" + strings.Join(p.listSegments(), ".") + "`" }

func (p *jsonPath) hasAncestor(segment string) bool {
	for p = p.parent; p != nil && p.segment != segment; {
		p = p.parent
	}
	return p != nil
}

func indexFloors(path string, root any) *floorFile {
	f := &floorFile{path: path, root: root, byKey: map[string][]*statistics{}, resolved: map[floorQuery]queryResult{}}
	f.indexValue(root, nil)
	return f
}

func (f *floorFile) indexValue(value any, location *jsonPath) {
	switch value := value.(type) {
	case map[string]any:
		if stats := parseStatistics(value, location); stats != nil && location != nil {
			f.byKey[location.segment] = append(f.byKey[location.segment], stats)
		}
		for key, child := range value {
			if isCollection(child) {
				f.indexValue(child, &jsonPath{location, key})
			}
		}
	case []any:
		for i, child := range value {
			if isCollection(child) {
				f.indexValue(child, &jsonPath{location, strconv.Itoa(i)})
			}
		}
	}
}

func isCollection(value any) bool {
	switch value.(type) {
	case json.Number, string, bool, nil:
		return false
	}
	return true
}

// resolveFloor finds and verifies the statistics that r names.
func (f *floorFile) resolveFloor(r derivationRule) (report.Floor, error) {
	query := floorQuery{r.block.floorPointer, r.block.value.Get("floor_key").Scalar(), r.getKey()}
	result, isCached := f.resolved[query]
	if !isCached {
		var matches []*statistics
		switch {
		case f.readCount > maxReadCount:
			result.err = fmt.Errorf("lookups in %s exceed the limit of %d values read; give each floor a unique key", f.path, maxReadCount)
		case r.block.floorPath != nil:
			matches, result.err = f.findByPath(r.block.floorPath, query.key)
		default:
			matches, result.err = f.findByKey(query.key, query.ancestorKey)
		}
		if result.err == nil {
			result.floor, result.err = f.verifyMatches(matches)
		}
		f.resolved[query] = result
	}
	return result.floor, result.err
}

// parseFloorPath parses a `floor_path`: a list of keys, or one dot-separated string.
func parseFloorPath(path *contract.Node) (segments []string) {
	if text := path.Scalar(); text != "" {
		return strings.Split(text, ".")
	}
	for _, entry := range path.All() {
		segments = append(segments, entry.Value.Scalar())
	}
	return segments
}

// findByPath returns the {mean, sd} object at segments or, failing that, at its child key.
func (f *floorFile) findByPath(segments []string, key string) ([]*statistics, error) {
	if len(segments) > maxPathSegments {
		return nil, fmt.Errorf("`floor_path` exceeds the limit of %d segments", maxPathSegments)
	}
	value, location := f.root, (*jsonPath)(nil)
	for _, segment := range segments {
		value, location = getChild(value, segment), &jsonPath{location, segment}
	}
	for _, stats := range []*statistics{parseStatistics(value, location), parseStatistics(getChild(value, key), &jsonPath{location, key})} {
		if stats != nil {
			return []*statistics{stats}, nil
		}
	}
	return nil, fmt.Errorf("%s has no {mean, sd} object at %s; correct `floor_path`", f.path, location)
}

func getChild(value any, segment string) any {
	switch value := value.(type) {
	case map[string]any:
		return value[segment]
	case []any:
		if i, err := strconv.Atoi(segment); err == nil && i >= 0 && i < len(value) {
			return value[i]
		}
	}
	return nil
}

func (f *floorFile) findByKey(key, ancestorKey string) ([]*statistics, error) {
	if key == "" {
		return nil, errors.New("it needs `key`, the name of its statistics in the floor file")
	}
	matches, scope := slices.Clone(f.byKey[key]), ""
	f.readCount += len(matches)
	if ancestorKey != "" {
		matches = slices.DeleteFunc(matches, func(s *statistics) bool { return !s.location.hasAncestor(ancestorKey) })
		scope = " below `" + ancestorKey + "`"
	}
	if len(matches) == 0 {
		return nil, fmt.Errorf("%s has no {mean, sd} object under `%s`%s; correct `key`, or name another floor file", f.path, key, scope)
	}
	slices.SortFunc(matches, func(a, b *statistics) int {
		return slices.Compare(a.location.listSegments(), b.location.listSegments())
	})
	return matches, nil
}

// verifyMatches verifies each of matches and returns their floor, which must be the same for all.
func (f *floorFile) verifyMatches(matches []*statistics) (report.Floor, error) {
	var first report.Floor
	for i, s := range matches {
		floor, err := s.verifyFloor()
		f.readCount += s.valueCount
		switch {
		case err != nil:
			return floor, fmt.Errorf("in %s, %s %w", f.path, s.location, err)
		case i == 0:
			first = floor
		case floor != first:
			return floor, fmt.Errorf("%s has different statistics at %s and %s; choose one with `floor_key` or `floor_path`", f.path, matches[0].location, s.location)
		}
	}
	return first, nil
}
