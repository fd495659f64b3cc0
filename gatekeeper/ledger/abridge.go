package ledger

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// The limits of an abridged entry.
const (
	maxAbridgedFindings     = 10_000
	maxAbridgedMessageBytes = 1000
)

// ComputeValuesDigest returns the SHA-256 of the fields of values that a replay must reproduce.
// Stored entries contain it, so its encoding must not change.
func ComputeValuesDigest(values []report.Value) string {
	hash := sha256.New()
	encoder := jsontext.NewEncoder(hash, jsontext.AllowInvalidUTF8(true))
	for _, v := range values {
		// Encoding cannot fail: a Number encodes NaN as null, and a Group has only strings and finite numbers.
		_ = json.MarshalEncode(encoder, []any{v.Metric, v.Seed, v.Group, v.Gated, v.Recomputed, v.Reported}, json.Deterministic(true))
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// CompactRun replaces the values of run with their digest, and omits its rules, series and comparisons, and its inputs from git.
func CompactRun(run report.Run) report.Run {
	if run.ValuesSHA256 == "" {
		run.ValuesSHA256 = ComputeValuesDigest(run.Values)
		run.Rules, run.Values, run.Diagnostics, run.Series, run.Intervals, run.Comparisons = nil, nil, nil, nil, nil, nil
		run.Inputs = slices.DeleteFunc(slices.Clone(run.Inputs), func(file report.Input) bool { return file.Origin == string(source.Git) })
	}
	return run
}

// AbridgeSeed replaces the values of seed with their digest, and omits its other lists of values.
func AbridgeSeed(seed report.RerunSeed) report.RerunSeed {
	if seed.ValuesSHA256 == "" {
		seed.ValuesSHA256 = ComputeValuesDigest(seed.Values)
		seed.Values, seed.PreviousValues, seed.Rules = nil, nil, nil
		if seed.Regenerated != nil {
			seed.Regenerated = &report.Regenerated{Reproduction: seed.Regenerated.Reproduction}
		}
	}
	return seed
}

// toStoredEntry returns e, or an abridged copy if the encoding of e exceeds maxEntryBytes.
func (e *Entry) toStoredEntry() *Entry {
	if isWithinLimit(e) {
		return e
	}
	storedEntry := *e
	if e.Report != nil {
		storedEntry.Report = abridgeReport(*e.Report)
	}
	if e.Rerun != nil {
		storedEntry.Rerun = new(*e.Rerun)
		storedEntry.Rerun.Results = nil
		for _, seed := range e.Rerun.Results {
			storedEntry.Rerun.Results = append(storedEntry.Rerun.Results, AbridgeSeed(seed))
		}
	}
	return &storedEntry
}

func abridgeReport(r report.Report) *report.Report {
	r.Runs, r.Amendments = slices.Clone(r.Runs), slices.Clone(r.Amendments)
	for i, run := range r.Runs {
		r.Runs[i] = CompactRun(run)
	}
	for i := range r.Amendments {
		r.Amendments[i].Effects, r.Amendments[i].Reevaluations = nil, nil
	}
	r.Findings = slices.Clone(r.Findings[:min(len(r.Findings), maxAbridgedFindings)])
	for i, finding := range r.Findings {
		r.Findings[i].Message, r.Findings[i].Before, r.Findings[i].After = report.Truncate(finding.Message, maxAbridgedMessageBytes), "", ""
	}
	return &r
}

// isWithinLimit reports whether e can be stored as it is. It stops encoding at the limit. The margin makes the
// result independent of e.Time, as Entry.Path must be.
func isWithinLimit(e *Entry) bool {
	const marginBytes = 100
	withoutTime := *e
	withoutTime.Time = time.Time{}
	err := json.MarshalWrite(&limitedWriter{maxEntryBytes - marginBytes}, withoutTime, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	return !errors.Is(err, io.ErrShortWrite)
}

// limitedWriter discards its input, and returns io.ErrShortWrite after remainingBytes.
type limitedWriter struct{ remainingBytes int }

func (w *limitedWriter) Write(data []byte) (int, error) {
	if w.remainingBytes -= len(data); w.remainingBytes < 0 {
		return 0, io.ErrShortWrite
	}
	return len(data), nil
}
