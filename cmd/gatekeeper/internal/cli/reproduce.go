package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// reproductionFlags provides the parts of a request that the bot takes from the forge. A
// scorecard's "Reproduce this locally" command sets them.
type reproductionFlags struct {
	artifactDirectory, baseArtifactDirectory string
	artifactBase, defaultTip                 string
	protectedTips, ratifiedSubjects          []string
	isRestricted                             bool
}

func (f *reproductionFlags) registerFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.artifactDirectory, "artifact", "", "`DIR` with the files of the head's data workflow artifact")
	flags.StringVar(&f.baseArtifactDirectory, "base-artifact", "", "`DIR` with the files of the base's data workflow artifact")
	flags.StringVar(&f.artifactBase, "artifact-base", "", "the older base `REV` from which the head's artifact was generated")
	flags.StringVar(&f.defaultTip, "default-tip", "", "the tip `REV` of the default branch, if the base is another branch")
	flags.StringArrayVar(&f.protectedTips, "protected-tip", nil, "the tip `REV` of a branch in protected_branches (repeatable)")
	flags.StringArrayVar(&f.ratifiedSubjects, "ratified-subject", nil, "preview the ratification of the finding with this `DIGEST` (repeatable)")
	flags.BoolVar(&f.isRestricted, "restrict-data", false, "read --data only for gates that are in force or ratified, as the Action does")
}

// applyToRequest sets the fields of request that the flags specify. w closes the directories.
func (f *reproductionFlags) applyToRequest(ctx context.Context, w *workspace, request *gatekeeper.Request) (err error) {
	if w.artifact, err = source.OpenDirectory(f.artifactDirectory); err != nil {
		return newUsageError("--artifact must be a directory: %w", err)
	}
	if w.baseArtifact, err = source.OpenDirectory(f.baseArtifactDirectory); err != nil {
		return newUsageError("--base-artifact must be a directory: %w", err)
	}
	request.Artifact, request.BaseArtifact, request.RestrictData = w.artifact, w.baseArtifact, f.isRestricted
	if len(f.ratifiedSubjects) > 0 {
		request.Ratifications = []report.Ratification{{Author: "(preview)", Head: request.Head, Reason: "--ratified-subject", Subjects: f.ratifiedSubjects}}
	}
	resolveFlag := func(flag, revision string) string {
		commit, resolveErr := w.resolveRevision(ctx, flag, revision)
		err = errors.Join(err, resolveErr)
		return commit
	}
	if f.artifactBase != "" {
		request.ArtifactBase = resolveFlag("--artifact-base", f.artifactBase)
	}
	if f.defaultTip != "" {
		request.DefaultTip = resolveFlag("--default-tip", f.defaultTip)
	}
	for _, tip := range f.protectedTips {
		request.ResolveBranch, request.ProtectedTips = nil, append(request.ProtectedTips, resolveFlag("--protected-tip", tip))
	}
	return err
}
