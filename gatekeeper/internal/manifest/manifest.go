// Package manifest extracts the digests recorded in manifests and run files, and verifies them
// against the files.
package manifest

import (
	"context"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/parallel"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/pyjson"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// maxListedFailures is the maximum number of failed pins per document that are reported individually.
const maxListedFailures = 100

// Document is a file that may contain pins.
type Document struct {
	Path string
	// RequiresPins is true for a manifest and false for a run file.
	RequiresPins bool
	// Directories is the `pins` of the gates whose run this is.
	Directories []*gate.PinDirectory
}

// pinCheck is a pin, the file that it resolves to, and that file's actual digest.
type pinCheck struct {
	pin
	file        source.File // zero if the file was not found
	actual      source.Digest
	hashProblem string // the error message if the file cannot be hashed
}

// documentCheck is the pin checks of one document.
type documentCheck struct {
	Document
	readProblem string // the error message if the document cannot be parsed
	checks      []pinCheck
}

// VerifyPins checks every pin in documents, which are in files. It returns the numbers of checked and
// failed pins, and the findings. It skips a pin of a file that resolve rejects as restricted.
func VerifyPins(ctx context.Context, files *source.Snapshot, resolve ResolveFunc, documents []Document) (report.CheckCounts, []report.Finding, error) {
	documentChecks, err := readDocuments(ctx, files, documents)
	if err == nil {
		err = locateFiles(ctx, files, resolve, documentChecks)
	}
	if err == nil {
		err = hashFiles(ctx, files, documentChecks)
	}
	if err != nil {
		return report.CheckCounts{}, nil, err
	}
	var counts report.CheckCounts
	var findings []report.Finding
	for _, d := range documentChecks {
		failedCount, documentFindings, err := d.buildFindings(ctx)
		if err != nil {
			return report.CheckCounts{}, nil, err
		}
		counts.Checked, counts.Failed = counts.Checked+len(d.checks), counts.Failed+failedCount
		findings = append(findings, documentFindings...)
	}
	return counts, findings, nil
}

// readDocuments parses documents sequentially, because a parsed document can be large.
func readDocuments(ctx context.Context, files *source.Snapshot, documents []Document) ([]documentCheck, error) {
	var documentChecks []documentCheck
	var paths []string
	indexByPath := map[string]int{}
	for _, document := range documents {
		if i, duplicate := indexByPath[document.Path]; duplicate {
			documentChecks[i].RequiresPins = documentChecks[i].RequiresPins || document.RequiresPins
			continue
		}
		indexByPath[document.Path] = len(documentChecks)
		documentChecks, paths = append(documentChecks, documentCheck{Document: document}), append(paths, document.Path)
	}
	if err := files.Prefetch(ctx, paths); err != nil {
		return nil, err
	}
	remainingPins := maxPins
	for i := range documentChecks {
		if err := documentChecks[i].readPins(ctx, files, remainingPins); err != nil {
			inputErr, ok := input.AsError(err)
			if !ok {
				return nil, err
			}
			documentChecks[i].readProblem = inputErr.Error()
		}
		remainingPins -= len(documentChecks[i].checks)
	}
	return documentChecks, nil
}

func (d *documentCheck) readPins(ctx context.Context, files *source.Snapshot, remainingPins int) error {
	content, err := source.ReadFile(ctx, files, d.Path, pyjson.MaxBytes)
	if err != nil {
		return err
	}
	pins, err := findPins(d.Document, content)
	if err != nil {
		return err
	}
	if len(pins) > remainingPins {
		return input.Errorf(d.Path, "with this file, the check exceeds the limit of %d pins. Pin an archive of the files instead.", maxPins)
	}
	for _, p := range pins {
		d.checks = append(d.checks, pinCheck{pin: p})
	}
	return nil
}

func hashFiles(ctx context.Context, files *source.Snapshot, documentChecks []documentCheck) error {
	var locatedPinChecks []*pinCheck
	var gitPaths []string
	for _, d := range documentChecks {
		for i, c := range d.checks {
			if c.file.Files != nil {
				locatedPinChecks = append(locatedPinChecks, &d.checks[i])
			}
			if c.file.Origin == source.Git {
				gitPaths = append(gitPaths, c.file.Path)
			}
		}
	}
	if err := files.Prefetch(ctx, gitPaths); err != nil {
		return err
	}
	return parallel.ForEach(ctx, len(locatedPinChecks), func(i int) (err error) {
		c := locatedPinChecks[i]
		c.actual, err = c.file.Digest(ctx)
		if inputErr, ok := input.AsError(err); ok {
			c.hashProblem = inputErr.Error()
			return nil
		}
		return err
	})
}
