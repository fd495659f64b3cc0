package settings

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// Globs matches the files that match any of its globs and no exclusion, which starts with "!". An entry
// "FILE#/key" refers to a key and matches no file.
type Globs []string

// Key is one key of a YAML file, as a JSON pointer.
type Key struct{ Path, Pointer string }

func parseKey(glob string) (Key, bool) {
	path, pointer, ok := strings.Cut(glob, "#/")
	return Key{path, "/" + pointer}, ok
}

func isExclusion(glob string) bool { return strings.HasPrefix(glob, "!") }

// Match reports whether the globs match path. A directory name matches every file under it.
func (g Globs) Match(path string) bool {
	matched := false
	for _, glob := range g {
		pattern, excluded := strings.CutPrefix(glob, "!")
		if isInDirectory(pattern, path) || doublestar.MatchUnvalidated(pattern, path) {
			if excluded {
				return false
			}
			matched = true
		}
	}
	return matched
}

func isInDirectory(directory, path string) bool {
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(directory, "/"))
	return ok && strings.HasPrefix(rest, "/")
}

// ListMatches returns the sorted paths in files that the globs match.
func (g Globs) ListMatches(files *source.Snapshot) []string {
	var paths []string
	for _, glob := range g {
		if isExclusion(glob) {
			continue
		}
		// Comparing the glob's literal suffix excludes most paths, and is much faster than matching.
		suffix := strings.Trim(glob[strings.LastIndexAny(glob, `*?]}\`)+1:], "/")
		paths = append(paths, files.Select("setting "+glob, source.GetGlobPrefix(glob), func(path string) bool {
			return isInDirectory(glob, path) || strings.HasSuffix(path, suffix) && doublestar.MatchUnvalidated(glob, path)
		})...)
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return !g.Match(path) })
}

// Keys returns the entries that refer to a key.
func (g Globs) Keys() []Key {
	var keys []Key
	for _, glob := range g {
		if key, ok := parseKey(glob); ok {
			keys = append(keys, key)
		}
	}
	return keys
}

// validateGlob returns the problem with glob, or "". A glob that can never match would silently protect nothing.
func validateGlob(glob string, keysAllowed bool) string {
	pattern := strings.TrimPrefix(glob, "!")
	if key, ok := parseKey(glob); ok {
		if !keysAllowed || isExclusion(glob) || source.GetGlobPrefix(key.Path) != key.Path {
			return "refers to a key, which is valid only in `frozen` and only for one file. Write it as FILE#/key."
		}
		pattern = key.Path
	} else if strings.Contains(glob, ".yaml#") || strings.Contains(glob, ".yml#") {
		return "is missing the slash before its key. Write it as FILE#/key."
	}
	switch {
	case !fs.ValidPath(strings.TrimSuffix(pattern, "/")) || pattern == ".":
		return "is not a path relative to the repository root. Write it with no leading /, ./ or ../."
	case !doublestar.ValidatePattern(pattern):
		return "is not a valid glob. Close its brackets."
	}
	return ""
}

func (g Globs) listLoosenings(next Globs) []string {
	var loosenings []string
	for _, glob := range g {
		if !isExclusion(glob) && !next.covers(glob) {
			loosenings = append(loosenings, fmt.Sprintf("removes `%s`", glob))
		}
	}
	for _, glob := range next {
		if isExclusion(glob) && !slices.Contains(g, glob) && slices.ContainsFunc(g, func(old string) bool { return !isExclusion(old) && mayOverlap(old, glob[1:]) }) {
			loosenings = append(loosenings, fmt.Sprintf("excludes `%s`", glob[1:]))
		}
	}
	return loosenings
}

// mayOverlap returns false only if a and b provably match no common file.
func mayOverlap(a, b string) bool {
	a, b = source.GetGlobPrefix(a)+"/", source.GetGlobPrefix(b)+"/"
	return a == "./" || b == "./" || strings.HasPrefix(a, b) || strings.HasPrefix(b, a)
}

// covers reports whether g provably matches everything that glob matches, ignoring new exclusions.
func (g Globs) covers(glob string) bool {
	if key, ok := parseKey(glob); ok {
		// An exclusion never applies to a key entry, but may exclude the file that replaces it.
		return slices.Contains(g, glob) || g.Match(key.Path)
	}
	return slices.ContainsFunc(g, func(candidate string) bool {
		directory := strings.TrimSuffix(strings.TrimSuffix(candidate, "/**"), "/")
		return candidate == glob || source.GetGlobPrefix(directory) == directory && strings.HasPrefix(glob+"/", directory+"/")
	})
}
