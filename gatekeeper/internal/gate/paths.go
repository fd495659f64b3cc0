package gate

import (
	"encoding/json/jsontext"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// ResolvePath converts a path or glob of the gate to a normalized one that starts at the repository root.
func (s *Spec) ResolvePath(template string) string {
	// {run} expands to a directory that already starts at the root.
	if strings.Contains(template, runPlaceholder) {
		return path.Clean(template)
	}
	return path.Join(s.WorkingDirectory, template)
}

// ToRelativePath is the inverse of ResolvePath for a file in the repository.
func (s *Spec) ToRelativePath(file string) string {
	prefix := ""
	for directory := s.WorkingDirectory; directory != "" && directory != "."; directory = path.Dir(directory) {
		if rest, ok := strings.CutPrefix(file, directory+"/"); ok {
			return prefix + rest
		}
		prefix += "../"
	}
	return prefix + file
}

func (c checker) checkWorkingDirectory(s *Spec) {
	rawText := s.WorkingDirectory
	if s.WorkingDirectory = path.Clean(rawText); s.WorkingDirectory == "." {
		s.WorkingDirectory = ""
	} else if !isInRepository(rawText, s.WorkingDirectory) || strings.ContainsAny(rawText, `{}[]*?\`) || strings.HasPrefix(rawText, "..") || strings.HasPrefix(s.WorkingDirectory, "!") {
		c.Add("/working_directory", "must be one directory, relative to the repository root, such as models/ranker, with no wildcard, placeholder, leading ! or \"..\".")
		s.WorkingDirectory = ""
	}
}

// checkPath validates the path template and returns the result of ResolvePath.
func (c checker) checkPath(s *Spec, at jsontext.Pointer, template string) string {
	if rest := ExpandPath(template, "run/run.json", 0); strings.ContainsAny(rest, `{}*\`) {
		c.Add(at, "must be the path of one file, with / as the separator and no placeholders except {run} and {seed}.")
	}
	return c.checkRunPlaceholder(s, at, template)
}

// checkRunPlaceholder validates the use of {run} in template, and returns the result of ResolvePath.
func (c checker) checkRunPlaceholder(s *Spec, at jsontext.Pointer, template string) string {
	if strings.Contains(template, runPlaceholder) && s.Runs == "" {
		c.reportMissingRuns(at)
	}
	if s.WorkingDirectory != "" && strings.Index(path.Clean(template), runPlaceholder) > 0 {
		c.Add(at, "has text before {run}, which starts at the repository root and not at \"working_directory\". Start the path with {run}.")
	}
	return c.checkRepositoryPath(s, at, template)
}

func (c checker) checkRepositoryPath(s *Spec, at jsontext.Pointer, rawText string) string {
	resolved := s.ResolvePath(rawText)
	if !isInRepository(rawText, resolved) || path.Clean(rawText) == "." {
		c.Add(at, "is outside the repository. Write a path relative to its root or to \"working_directory\", with no leading / and no \"..\" above the root; pass external data with --data.")
	}
	return resolved
}

// isInRepository accepts ".." only at the start of rawText, where it leaves the working directory.
func isInRepository(rawText, resolved string) bool {
	for strings.HasPrefix(rawText, "../") {
		rawText = rawText[len("../"):]
	}
	clean := path.Clean(rawText)
	isAbsolute := path.IsAbs(clean) || len(clean) > 2 && clean[1:3] == ":/" || strings.Contains(rawText, "://")
	return fs.ValidPath(resolved) && resolved != "." && !isAbsolute && !slices.Contains(strings.Split(rawText, "/"), "..")
}

func (c checker) checkGlob(s *Spec, at jsontext.Pointer, glob string) string {
	if c.HasProblem(at) {
		return glob
	}
	if !doublestar.ValidatePattern(glob) {
		c.Add(at, "is not a valid glob. Close each bracket and brace.")
		return glob
	}
	if fix := explainUnmatchableGlob(glob); fix != "" {
		c.MarkAddedIn(report.Revision1, func() { c.Add(at, "would match no file. %s", fix) })
	}
	return c.checkRepositoryPath(s, at, glob)
}

var (
	getEscapedBracketRegexp = newLazyRegexp(`\\[][{}]`)
	getCharacterClassRegexp = newLazyRegexp(`\[[^]]+\]`)
	getSingleChoiceRegexp   = newLazyRegexp(`\{[^{},]*\}`)
)

// explainUnmatchableGlob returns the fix for a glob that matches no file that a repository can be expected to have, or "".
func explainUnmatchableGlob(glob string) string {
	glob = getEscapedBracketRegexp().ReplaceAllString(glob, "x")
	switch {
	case strings.HasPrefix(glob, "!") || strings.HasSuffix(glob, "/"):
		return "Write a glob of files, such as src/**, with no leading ! or trailing /."
	case strings.Contains(glob, `\`):
		return `Separate directories with /, because \ escapes the next character.`
	case strings.TrimSpace(glob) != glob:
		return "Remove the white space around it."
	case getSingleChoiceRegexp().MatchString(glob):
		return "A glob has no placeholders or ranges, and braces list alternatives, as in {a,b}. Write * for any name."
	case slices.Contains(strings.Split(strings.ToLower(glob), "/"), ".git"):
		return "Git tracks no file under .git; use another directory."
	case slices.ContainsFunc(getCharacterClassRegexp().FindAllString(glob, -1), isEmptyClass):
		return "One of its bracketed sets has no character; write a range in ascending order, as in [0-9]."
	}
	return ""
}

// isEmptyClass reports whether class, such as [z-a], matches no character of a file name.
func isEmptyClass(class string) bool {
	runes := []rune(class[1 : len(class)-1])
	if runes[0] == '!' || runes[0] == '^' {
		return false
	}
	for len(runes) >= 3 && runes[1] == '-' && runes[0] > runes[2] {
		runes = runes[3:]
	}
	return strings.Trim(string(runes), "/") == ""
}
