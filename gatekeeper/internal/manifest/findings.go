package manifest

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// maxRehashedBytes is the size limit for rehashing a mismatched file with other line endings.
const maxRehashedBytes = 32 << 20

func (c *pinCheck) isSatisfied() bool {
	return c.file.Files != nil && c.hashProblem == "" && c.actual.SHA256 == c.sha256 && (c.size == unspecifiedSize || c.size == c.actual.Size)
}

func (d *documentCheck) newFinding(code report.Code, line int, message string) report.Finding {
	return report.Finding{Code: code, Severity: report.Error, Path: d.Path, Line: line, Message: message}
}

func (d *documentCheck) buildFindings(ctx context.Context) (failedCount int, findings []report.Finding, err error) {
	switch {
	case d.readProblem != "":
		return 0, []report.Finding{d.newFinding(report.DataInvalid, 0, d.readProblem)}, nil
	case d.RequiresPins && len(d.checks) == 0:
		return 0, []report.Finding{d.newFinding(report.DigestMissing, 0,
			`This manifest contains no pins. List files as {"path": …, "sha256": …}, as {"PATH": "DIGEST"} or in sha256sum format, or rename it if it is not a manifest.`)}, nil
	}
	for i := range d.checks {
		c := &d.checks[i]
		if c.isSatisfied() {
			continue
		}
		if failedCount++; failedCount > maxListedFailures {
			continue
		}
		code, message, err := d.describeFailure(ctx, c)
		if err != nil {
			return 0, nil, err
		}
		findings = append(findings, d.newFinding(code, c.line, message))
	}
	if failedCount > maxListedFailures {
		findings = append(findings, d.newFinding(report.DigestMismatch, 0,
			fmt.Sprintf("%d pins in this file failed; the first %d are listed. Correct them and rerun the check.", failedCount, maxListedFailures)))
	}
	return failedCount, findings, nil
}

func (d *documentCheck) describeFailure(ctx context.Context, c *pinCheck) (report.Code, string, error) {
	switch {
	case c.syntaxProblem != "":
		return report.DigestMismatch, c.syntaxProblem, nil
	case c.hashProblem != "":
		return report.DigestMissing, c.hashProblem, nil
	case c.file.Files == nil && d.escapesRoot(c.path):
		return report.DigestMissing, fmt.Sprintf("%s is outside the repository and the data directory, so it is never read. Pin it by a relative path inside one of them.", quotePath(c.path)), nil
	case c.file.Files == nil:
		return report.DigestMissing, fmt.Sprintf("%s is pinned, but was not found relative to this file, the repository root or the data directory. Commit it, provide it with --data, or correct the path.", quotePath(c.path)), nil
	case c.actual.SHA256 == c.sha256:
		return report.DigestMismatch, fmt.Sprintf("%s has the pinned digest, but is %d bytes, not %d. Correct the size.", quotePath(c.file.Path), c.actual.Size, c.size), nil
	}
	next, err := d.suggestFix(ctx, c)
	return report.DigestMismatch, fmt.Sprintf("%s is pinned as %s, but its SHA-256 is %s. %s", quotePath(c.file.Path), c.sha256, c.actual.SHA256, next), err
}

func (d *documentCheck) escapesRoot(rawPath string) bool {
	rawPath = strings.ReplaceAll(rawPath, `\`, "/")
	return path.IsAbs(rawPath) || strings.Contains(rawPath, ":/") || !fs.ValidPath(path.Join(path.Dir(d.Path), rawPath))
}

func (d *documentCheck) suggestFix(ctx context.Context, c *pinCheck) (string, error) {
	const defaultFix = "Restore the file, or record the new digest if the change is intended."
	if c.file.Path == d.Path {
		return "A file cannot contain its own digest: remove this entry.", nil
	}
	if c.actual.Size > maxRehashedBytes || !c.file.Files.Has(c.file.Path) {
		return defaultFix, nil
	}
	if files, ok := c.file.Files.(*source.Snapshot); ok {
		if inLFS, err := files.IsLFSPointer(ctx, c.file.Path); inLFS || err != nil {
			return defaultFix, err
		}
	}
	content, err := source.ReadFile(ctx, c.file.Files, c.file.Path, maxRehashedBytes)
	if err != nil {
		return "", err
	}
	for _, ending := range []struct{ name, bytes string }{{"LF", "\n"}, {"CRLF", "\r\n"}} {
		if hashWithLineEnding(content, ending.bytes) == c.sha256 {
			return fmt.Sprintf("Only line endings differ: the pinned digest matches a copy with %s. Set -text for the file in .gitattributes and commit that copy, or record this digest.", ending.name), nil
		}
	}
	return defaultFix, nil
}

func hashWithLineEnding(content []byte, ending string) string {
	content = bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
	return fmt.Sprintf("%x", sha256.Sum256(bytes.ReplaceAll(content, []byte("\n"), []byte(ending))))
}
