package source

import (
	"context"
	"fmt"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/input"
)

// Policy returns an error if file, which is in a data directory or an artifact, may not be read for ref.
type Policy func(ctx context.Context, ref Ref, file File) error

// Local is the policy for a user who has the data anyway. It allows every read.
func Local(context.Context, Ref, File) error { return nil }

// Unratified is the policy for a new gate, a draft, a proposal, or a gate on another base branch. It allows no restricted file.
func Unratified(_ context.Context, ref Ref, file File) error {
	if file.Origin != DataDirectory {
		return nil
	}
	return newRestrictedError(ref, "these rules are not in force on the default branch. Ask a maintainer to review and ratify them.")
}

// NewGatePolicy returns the policy for a gate that is in force on the default branch, or is ratified.
// listed has the files that the gate names for its listed seeds. reserved has the frozen files
// of its later stages, which no diagnostic seed reads.
func NewGatePolicy(listed, reserved []string) Policy {
	isListed := toSet(listed)
	return func(_ context.Context, ref Ref, file File) error {
		switch {
		case file.Origin != DataDirectory:
			return nil
		case ref.Diagnostic && overlapsAny(file, reserved):
			return newRestrictedError(ref, "a later stage uses it, so no diagnostic seed may read it.")
		case isListed[ref.Path], ref.Diagnostic && ref.Pinned:
			return nil
		}
		return newRestrictedError(ref, "the gate neither lists this seed nor pins the file for it. Commit the file, or propose an amendment that pins it.")
	}
}

// NewMergedPolicy returns the policy for a merged run. It allows no artifact. A restricted
// candidate that has a SHA-256 in recorded must match it, and gatePolicy must allow the read too.
func NewMergedPolicy(gatePolicy Policy, recorded map[string]string) Policy {
	return func(ctx context.Context, ref Ref, file File) error {
		if file.Origin == Artifact {
			return &input.Error{Path: ref.Path, Err: ErrUnavailable,
				Problem: "a merged run's files are never read from an artifact. Pass the directory that has the original file with --data or --base-data."}
		}
		expected, isRecorded := recorded[ref.Path]
		if err := gatePolicy(ctx, ref, file); err != nil || !isRecorded || ref.Role != Candidate {
			return err
		}
		digest, err := file.Digest(ctx)
		if err == nil && digest.SHA256 != expected {
			return &input.Error{Path: ref.Path, Err: ErrUnavailable, Problem: fmt.Sprintf(
				"the file in the data directory does not have the SHA-256 that the merged run records, %s. Pass the original file with --data.", expected)}
		}
		return err
	}
}

// overlapsAny reports whether file has a file in common with one of the inputs at paths.
func overlapsAny(file File, paths []string) bool {
	files := file.listPaths()
	return slices.ContainsFunc(paths, func(path string) bool { return path == file.Path || InputIncludesAny(path, files) })
}

func newRestrictedError(ref Ref, reason string) error {
	return &input.Error{Path: ref.Path, Problem: "the file is in the data directory, and " + reason, Err: ErrRestricted}
}

func toSet(paths []string) map[string]bool {
	set := make(map[string]bool, len(paths))
	for _, path := range paths {
		set[path] = true
	}
	return set
}
