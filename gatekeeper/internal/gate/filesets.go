package gate

import (
	"path"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/strictjson"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// listGlobs returns the globs that match the files of in. {run} becomes runGlob.
func (in inputFile) listGlobs(runGlob string) []string {
	var parts []string
	for part := range strings.SplitSeq(in.template, runPlaceholder) {
		literals := strings.Split(part, seedPlaceholder)
		for i, literal := range literals {
			literals[i] = source.ConvertToGlob(literal)
		}
		parts = append(parts, strings.ReplaceAll(strings.Join(literals, "[0-9]*"), "[0-9]**", "[0-9]*"))
	}
	glob := path.Clean(strings.Join(parts, runGlob))
	if in.allowsSet && !isPatternTemplate(in.template) {
		return []string{glob, glob + "/**"}
	}
	return []string{glob}
}

func isPatternTemplate(template string) bool {
	return source.IsPattern(ExpandPath(template, "run/run.json", 0))
}

// ListFixedFileGlobs returns globs that match the files of the inputs whose template has no {run}.
func (s *Spec) ListFixedFileGlobs() []string {
	var globs []string
	for _, in := range s.listInputs() {
		if !in.isRunFile() {
			globs = append(globs, in.listGlobs("")...)
		}
	}
	return sortUnique(globs)
}

// checkTablePath is like checkPath for a table, whose path may be a pattern.
func (c tableChecker) checkTablePath(s *Spec, t *Table) string {
	at, expanded := t.Location.AppendToken("path"), ExpandPath(t.Path, "run/run.json", 0)
	if !source.IsPattern(expanded) {
		return c.checkPath(s, at, t.Path)
	}
	names := source.NewFileSet(expanded).CaptureNames
	switch {
	case t.Sealed != nil:
		c.Add(at, "is a pattern, but \"sealed\" applies to one file. Combine the files, and seal the result.")
	case strings.ContainsAny(strings.NewReplacer(`\[`, "", `\]`, "", `\?`, "").Replace(source.ConvertToGlob(expanded)), `{}\`):
		c.Add(at, "has a brace or backslash that is not part of a {name}. A pattern has / as the separator, and the wildcards *, ** and {name}.")
	case slices.ContainsFunc(strings.Split(expanded, "/"), func(segment string) bool { return segment != "**" && strings.Contains(segment, "**") }):
		c.Add(at, "has ** inside a name. Write * for part of a name, and ** between slashes for any number of directories.")
	case len(removeDuplicates(slices.Clone(names))) < len(names):
		c.Add(at, "has the same {name} twice. Replace one with *.")
	case slices.ContainsFunc(names, func(name string) bool {
		return slices.Contains([]string{"run", "runs", "seed", "seeds"}, strings.ToLower(name))
	}):
		c.Add(at, "has a {name} that resembles {run} or {seed}. Write one of those exactly, or choose another name for the column.")
	}
	return c.checkRunPlaceholder(s, at, t.Path)
}

// checkDisjointFiles rejects a candidate that includes a frozen table's file, which would be scored against itself.
func (c tableChecker) checkDisjointFiles(s *Spec, t *Table) {
	if t.Role != source.Candidate || strings.Contains(t.Path, runPlaceholder) {
		return
	}
	seed := GetSeedsOrDefault(t.Seeds)[0]
	set := source.NewFileSet(ExpandPath(t.Path, "", seed))
	for _, other := range s.Tables {
		if other.Role == source.Frozen && other.Path != t.Path && set.Contains(ExpandPath(other.Path, "", seed)) {
			c.Add(t.Location.AppendToken("path"), "includes the file of the frozen table %q. Narrow the path, or move that file.", strictjson.TruncateText(other.Name))
			return
		}
	}
}
