package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/ledger"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// recording reconstructs the check that wrote one ledger entry.
type recording struct {
	entry *ledger.Entry
	// verdict is the report of that check. It is empty if the ledger does not have it.
	verdict *report.Report
	request gatekeeper.Request
	// files is nil if the check had no origin other than git.
	files *source.Replay
	// sealedPath is a sealed input that no available key decrypts.
	sealedPath string
}

// newRecording returns the recording of entry, whose check gave verdict. readsUnrecorded is that of source.NewReplay.
func (a *auditor) newRecording(ctx context.Context, entry *ledger.Entry, verdict *report.Report, readsUnrecorded bool) (r *recording, err error) {
	r = &recording{entry: entry, verdict: verdict, request: gatekeeper.Request{
		Base: entry.Base, Head: entry.Head, Ratifications: verdict.Ratifications, RestrictData: entry.RestrictData,
		Redact: entry.Redacted, Untrusted: entry.Untrusted, Key: a.Key.ToDecrypter(), Ledger: a.newReplayedLedger(entry),
	}}
	r.request.DefaultTip, r.request.ProtectedTips, r.request.ArtifactBase = getOtherCommits(entry)
	origins := verdict.Origins
	if origins == (report.Origins{}) {
		// v1.0 records only that there was an external origin, and applied no policy that depends on which.
		origins.HasData, origins.HasBaseData = entry.UsesExternalData(), entry.UsesExternalData()
	}
	if !origins.HasData && !origins.HasBaseData && !origins.HasArtifact && !origins.HasBaseArtifact {
		return r, nil
	}
	if r.files, err = source.NewReplay(ctx, listRecordedFiles(verdict), a.Data, a.BaseData, readsUnrecorded); err != nil {
		return nil, err
	}
	newDirectory := func(exists bool, origin source.Origin, atBase bool) *source.Directory {
		if !exists {
			return nil
		}
		// The checker caches scores by the address of each directory, so no address may be reused.
		a.directories = append(a.directories, r.files.NewDirectory(origin, atBase))
		return a.directories[len(a.directories)-1]
	}
	r.request.Data, r.request.BaseData = newDirectory(origins.HasData, source.DataDirectory, false), newDirectory(origins.HasBaseData, source.DataDirectory, true)
	r.request.Artifact, r.request.BaseArtifact = newDirectory(origins.HasArtifact, source.Artifact, false), newDirectory(origins.HasBaseArtifact, source.Artifact, true)
	return r, nil
}

// getOtherCommits returns the commits that the check of entry read besides its base and head.
func getOtherCommits(entry *ledger.Entry) (defaultTip string, protectedTips []string, artifactBase string) {
	if r := entry.Report; r != nil {
		return r.DefaultTip, r.ProtectedTips, r.Origins.ArtifactBase
	}
	return entry.DefaultTip, entry.ProtectedTips, entry.ArtifactBase
}

func listRecordedFiles(verdict *report.Report) (files []source.RecordedFile) {
	for _, run := range verdict.Runs {
		for _, file := range run.Inputs {
			if file.External {
				files = append(files, toRecordedFile(file))
			}
		}
	}
	return files
}

func toRecordedFile(file report.Input) source.RecordedFile {
	return source.RecordedFile{Path: file.Path, SHA256: file.SHA256, Origin: cmp.Or(source.Origin(file.Origin), source.DataDirectory), AtBase: file.AtBase}
}

// describeUnknownInput returns why the replays of r so far may not have had the inputs of the recorded check, or "" if they had.
func (r *recording) describeUnknownInput() string {
	switch file := r.files.FindUnknownFile(); {
	case r.sealedPath != "":
		return fmt.Sprintf("The entry was evaluated on %s, which is sealed. Pass --key-file, or ask a ratifier to comment /unseal once its gate is retired.", r.sealedPath)
	case file.SHA256 != "":
		return fmt.Sprintf("The entry was evaluated on %s (SHA-256 %.12s), which is not in git. %s", file.Path, file.SHA256, formatDataHint(r.entry, file))
	case file.Path != "":
		return fmt.Sprintf("The check looked for %s outside git, and the entry records no digest of it. %s", file.Path, formatDataHint(r.entry, file))
	}
	return ""
}

// formatDataHint returns instructions for obtaining file, which is an external file of entry.
func formatDataHint(entry *ledger.Entry, file source.RecordedFile) string {
	flagByRevision := map[bool]string{false: "--data", true: "--base-data"}
	var hint strings.Builder
	fmt.Fprintf(&hint, "Pass the same file with %s.", flagByRevision[file.AtBase])
	for _, artifact := range entry.Artifacts {
		fmt.Fprintf(&hint, " For %s, `gh run download %d` downloads the artifact (SHA-256 %.12s), which is retained until %s.",
			flagByRevision[artifact.AtBase], artifact.Run, artifact.SHA256, artifact.Expires.Format(time.DateOnly))
	}
	return hint.String()
}

// waiverAuthor is the author of the ratifications that checkWithWaivers adds.
const waiverAuthor = "(later rules)"

// checkWithWaivers checks *request as if each finding that was added after revision were ratified, so that the gates
// that such a finding keeps from being scored are scored. It adds those ratifications to *request.
func (a *auditor) checkWithWaivers(ctx context.Context, request *gatekeeper.Request, revision report.RulesRevision) (*report.Report, error) {
	for {
		result, err := a.checker.Check(ctx, *request)
		if err != nil {
			return nil, err
		}
		waiver := report.Ratification{Author: waiverAuthor}
		for _, finding := range result.Findings {
			if finding.Severity == report.NeedsRatification && finding.Since > revision {
				waiver.Subjects = append(waiver.Subjects, finding.Subject)
			}
		}
		if waiver.Subjects == nil {
			return result, nil
		}
		request.Ratifications = append(slices.Clip(request.Ratifications), waiver)
	}
}
