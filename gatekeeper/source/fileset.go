package source

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// getWildcardRegexp matches the syntax of a table's pattern. Every other character, including ? and [, is literal.
var getWildcardRegexp = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\*\*/|\*\*?|\{[\pL_][\pL\pN_]*\}`) })

// IsPattern reports whether path contains a wildcard or a capture.
func IsPattern(path string) bool {
	return strings.ContainsAny(path, "*{") && getWildcardRegexp().MatchString(path)
}

// FileSet is the files that a table's path denotes where no file has exactly that path: the matches
// of a pattern, or else the files below a directory.
type FileSet struct {
	// Directory contains every member. The root is ".".
	Directory string
	// CaptureNames lists the pattern's {name} placeholders.
	CaptureNames []string
	// pattern is the part of the path after Directory, and is empty for a directory.
	pattern string
	// matcher is nil for a directory, and for a pattern that does not compile, which matches nothing.
	matcher *regexp.Regexp
}

// NewFileSet parses path.
func NewFileSet(path string) FileSet {
	if !IsPattern(path) {
		return FileSet{Directory: path}
	}
	set := FileSet{Directory: ".", pattern: path}
	if i := strings.LastIndexByte(path[:getWildcardRegexp().FindStringIndex(path)[0]], '/'); i >= 0 {
		set.Directory, set.pattern = path[:i], path[i+1:]
	}
	expression := replaceWildcards(set.pattern, regexp.QuoteMeta, func(wildcard string) string {
		switch wildcard {
		case "**/":
			return `(?:[^/]+/)*`
		case "**":
			return `.+`
		case "*":
			return `[^/]*`
		}
		set.CaptureNames = append(set.CaptureNames, strings.Trim(wildcard, "{}"))
		return `([^/]+)`
	})
	set.matcher, _ = regexp.Compile(`(?s)^` + expression + `$`)
	return set
}

func replaceWildcards(pattern string, convertLiteral, convertWildcard func(string) string) string {
	var result strings.Builder
	offset := 0
	for _, span := range getWildcardRegexp().FindAllStringIndex(pattern, -1) {
		result.WriteString(convertLiteral(pattern[offset:span[0]]) + convertWildcard(pattern[span[0]:span[1]]))
		offset = span[1]
	}
	return result.String() + convertLiteral(pattern[offset:])
}

// ConvertToGlob returns a glob for Snapshot.Glob that matches the file at path, or the matches of the pattern path.
func ConvertToGlob(path string) string {
	return replaceWildcards(path, strings.NewReplacer("[", `\[`, "]", `\]`, "?", `\?`).Replace, func(wildcard string) string {
		if wildcard[0] == '{' {
			return "*"
		}
		return wildcard
	})
}

// GetRelativeName returns the path of file relative to s.Directory, or "" if it is not below it.
func (s FileSet) GetRelativeName(file string) string {
	switch {
	case s.Directory == ".":
		return file
	case len(file) > len(s.Directory) && IsWithin(file, s.Directory):
		return file[len(s.Directory)+1:]
	}
	return ""
}

// Covers reports whether file is a member, or would be one if it were not a dotfile.
func (s FileSet) Covers(file string) bool {
	name := s.GetRelativeName(file)
	return name != "" && (s.pattern == "" || s.matcher != nil && s.matcher.MatchString(name))
}

// Contains reports whether file is a member. As in a shell, names that start with a dot are excluded unless the pattern has one.
func (s FileSet) Contains(file string) bool {
	return s.Covers(file) && (!hasDotfile(s.GetRelativeName(file)) || hasDotfile(s.pattern))
}

func hasDotfile(path string) bool {
	return strings.HasPrefix(path, ".") || strings.Contains(path, "/.")
}

// ListCaptures returns the values of s.CaptureNames in the path of member.
func (s FileSet) ListCaptures(member string) []string {
	if len(s.CaptureNames) == 0 {
		return nil
	}
	return s.matcher.FindStringSubmatch(s.GetRelativeName(member))[1:]
}

// SelectMembers returns the members among sortedPaths.
func (s FileSet) SelectMembers(sortedPaths []string) (members []string) {
	for _, path := range selectRange(sortedPaths, s.Directory) {
		if s.Contains(path) {
			members = append(members, path)
		}
	}
	return members
}

// InputIncludes reports whether the file at path can be part of the input at inputPath.
func InputIncludes(inputPath, path string) bool {
	return inputPath == path || NewFileSet(inputPath).Contains(path)
}

// InputIncludesAny is like InputIncludes for any of sortedPaths.
func InputIncludesAny(inputPath string, sortedPaths []string) bool {
	_, isListed := slices.BinarySearch(sortedPaths, inputPath)
	return isListed || len(NewFileSet(inputPath).SelectMembers(sortedPaths)) > 0
}
