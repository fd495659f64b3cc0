package citation

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/change"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/history"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// The limits of one document.
const (
	maxDocumentBytes  = 4 << 20
	maxCitations      = 10_000
	maxReferenceBytes = 1000
)

// Correction is the text of a document before and after its wrong numbers are replaced.
type Correction struct{ Old, New []byte }

// Checker compares the citations in the documents of one change with their values.
type Checker struct {
	*change.Change
	Histories *history.Reader
	// Runs has the results that the change's report publishes.
	Runs []report.Run
	// IncludeUnchanged also checks a citation if neither its document nor its value changes.
	IncludeUnchanged bool
	// Check sets Numbers, which counts the citations, and Corrected, which has each document with a wrong number.
	Numbers   report.CheckCounts
	Corrected map[string]Correction

	// lastFile is the only parsed file that is retained, since one can be large.
	lastFile *parsedFile
}

// Check returns a finding for each wrong number and each reference that has no value.
func (k *Checker) Check(ctx context.Context) (result change.Result, err error) {
	k.Corrected = map[string]Correction{}
	err = visitDocuments(ctx, k.Change, func(path, text string, citations []Citation) error {
		var corrected strings.Builder
		offset := 0
		for _, c := range citations {
			problem, replacement, err := k.checkCitation(ctx, path, c)
			if err != nil {
				return err
			}
			if k.Numbers.RecordResult(problem == ""); problem != "" {
				result.Add(report.Finding{Code: report.DocumentMismatch, Severity: report.Error, Path: path, Line: c.Line, Message: problem, Since: report.Revision1})
			}
			if replacement != "" && c.start >= offset {
				corrected.WriteString(text[offset:c.start] + replacement)
				offset = c.end
			}
		}
		if offset > 0 {
			k.Corrected[path] = Correction{[]byte(text), []byte(corrected.String() + text[offset:])}
		}
		return nil
	})
	return result, err
}

// checkCitation returns an error message if c is wrong, and the right number if it is known.
func (k *Checker) checkCitation(ctx context.Context, document string, c Citation) (problem, replacement string, err error) {
	isRequired := k.IncludeUnchanged || k.IsModified(document) || !k.Base.Settings.Documents.Match(document)
	if c.Problem != "" && isRequired {
		return c.Problem, "", nil
	}
	if c.Problem != "" {
		return "", "", nil
	}
	value, isChecked, err := k.resolveReference(ctx, document, c.Reference, isRequired)
	if inputErr, ok := input.AsError(err); ok {
		return fmt.Sprintf("`%s` has no value: %s", c.Reference, inputErr.Problem), "", nil
	}
	if err != nil || !isChecked || c.MatchesValue(value) {
		return "", "", err
	}
	replacement = c.FormatValue(value)
	unit := ""
	if c.isPercent {
		unit = "%"
	}
	return fmt.Sprintf("The document has %s%s, but `%s` is %s%s. Correct the number, or run `gatekeeper docs --write`.", c.literal, unit, c.Reference, replacement, unit), replacement, nil
}

// visitDocuments calls visit for each file of the head that either revision lists in `documents`.
func visitDocuments(ctx context.Context, c *change.Change, visit func(path, text string, citations []Citation) error) error {
	paths := append(c.Base.Settings.Documents.ListMatches(c.Head.Files), c.Head.Settings.Documents.ListMatches(c.Head.Files)...)
	slices.Sort(paths)
	paths = slices.Compact(paths)
	if err := c.Head.Files.Prefetch(ctx, paths); err != nil {
		return err
	}
	for _, path := range paths {
		content, err := source.ReadFile(ctx, c.Head.Files, path, maxDocumentBytes)
		text := string(content)
		citations := Parse(text)
		if inputErr, ok := input.AsError(err); ok {
			citations = []Citation{{Problem: inputErr.Error()}}
		} else if err != nil {
			return err
		}
		if err := visit(path, text, citations); err != nil {
			return err
		}
	}
	return nil
}

// ListDependencies returns the documents that have a marker, and the paths that their references may mean.
func ListDependencies(ctx context.Context, c *change.Change) (paths []string, err error) {
	err = visitDocuments(ctx, c, func(path, _ string, citations []Citation) error {
		for _, citation := range citations {
			target, _, _ := strings.Cut(citation.Reference, "#")
			paths = append(append(paths, path), change.ExpandReference(path, target)...)
		}
		return nil
	})
	return paths, err
}
