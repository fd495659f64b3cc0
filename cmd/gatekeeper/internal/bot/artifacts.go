package bot

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge"
	"github.com/gatekeeper/gatekeeper/gatekeeper/ledger"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// artifactCache downloads each artifact once, and stores it in the workspace.
type artifactCache struct {
	service   forge.ArtifactService
	workspace *workspace
	warn      warnFunc
	byID      map[int64]extractedArtifact
	byRunID   map[int64][]forge.Artifact
}

// extractedArtifact is an artifact on disk.
type extractedArtifact struct {
	path, sha256 string
	directory    *source.Directory
}

// missingArtifactError means that a completed run has no usable artifact.
type missingArtifactError struct{ error }

// openArtifact returns the files of the newest artifact called name in run, and its record for
// the ledger. Unless deadline is zero, it ignores artifacts that were uploaded after it.
func (c *artifactCache) openArtifact(ctx context.Context, run forge.WorkflowRun, name string, deadline time.Time) (*source.Directory, ledger.Artifact, error) {
	record := ledger.Artifact{Name: name, Run: run.ID}
	if !run.Succeeded() {
		return nil, record, missingArtifactError{fmt.Errorf("workflow run %d has the conclusion %q. Fix the workflow, or re-run it", run.ID, run.Conclusion)}
	}
	artifacts, err := c.listOnce(ctx, run.ID, name)
	i := slices.IndexFunc(artifacts, func(a forge.Artifact) bool { return deadline.IsZero() || !a.CreatedAt.After(deadline) })
	switch {
	case err != nil:
		return nil, record, err
	case i < 0:
		return nil, record, missingArtifactError{fmt.Errorf("workflow run %d has no artifact named %s. Upload the tables under that name", run.ID, name)}
	case artifacts[i].IsExpired:
		return nil, record, missingArtifactError{fmt.Errorf("the artifact %s of workflow run %d has expired. Re-run the workflow", name, run.ID)}
	}
	extracted, err := c.downloadOnce(ctx, artifacts[i])
	record.Expires, record.SHA256 = artifacts[i].ExpiresAt, extracted.sha256
	return extracted.directory, record, err
}

func (c *artifactCache) listOnce(ctx context.Context, runID int64, name string) (artifacts []forge.Artifact, err error) {
	artifacts, isCached := c.byRunID[runID]
	if !isCached {
		if artifacts, err = c.service.ListArtifacts(ctx, runID, name); err == nil {
			c.byRunID[runID] = artifacts
		}
	}
	return artifacts, err
}

func (c *artifactCache) downloadOnce(ctx context.Context, artifact forge.Artifact) (extractedArtifact, error) {
	extracted, isCached := c.byID[artifact.ID]
	if isCached {
		return extracted, nil
	}
	var err error
	if extracted.path, err = c.workspace.createDirectory(); err != nil {
		return extracted, err
	}
	if extracted.sha256, err = c.service.DownloadArtifact(ctx, artifact, extracted.path); err == nil {
		extracted.directory, err = source.OpenDirectory(extracted.path)
	}
	if err != nil {
		return extracted, errors.Join(err, os.RemoveAll(extracted.path))
	}
	c.byID[artifact.ID] = extracted
	return extracted, nil
}

// evictExcept deletes every artifact whose directory is not in retained.
func (c *artifactCache) evictExcept(retained map[*source.Directory]bool) {
	for id, extracted := range c.byID {
		if retained[extracted.directory] {
			continue
		}
		delete(c.byID, id)
		if err := errors.Join(extracted.directory.Close(), os.RemoveAll(extracted.path)); err != nil {
			c.warn(err)
		}
	}
}
