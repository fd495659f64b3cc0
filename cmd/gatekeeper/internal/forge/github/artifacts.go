package github

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	api "github.com/google/go-github/v93/github"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge"
)

const downloadTimeout = 15 * time.Minute

func convertArtifact(a *api.Artifact) forge.Artifact {
	return forge.Artifact{
		ID: a.GetID(), Name: a.GetName(), IsExpired: a.GetExpired(), CreatedAt: a.GetCreatedAt().Time, ExpiresAt: a.GetExpiresAt().UTC(),
		SizeBytes: a.GetSizeInBytes(), SHA256: strings.TrimPrefix(a.GetDigest(), "sha256:"),
	}
}

// ListArtifacts implements [forge.ArtifactService].
func (c *Client) ListArtifacts(ctx context.Context, runID int64, name string) ([]forge.Artifact, error) {
	artifacts, err := collectPages(ctx, c.session, fmt.Sprintf("listing the artifacts of workflow run %d", runID), func() iter.Seq2[*api.Artifact, error] {
		return c.api.Actions.ListWorkflowRunArtifactsIter(ctx, c.repository.Owner, c.repository.Name, runID, &api.ListOptions{PerPage: pageSize})
	}, convertArtifact)
	slices.SortFunc(artifacts, func(a, b forge.Artifact) int { return cmp.Compare(b.ID, a.ID) })
	return slices.DeleteFunc(artifacts, func(artifact forge.Artifact) bool { return artifact.Name != name }), err
}

// DownloadArtifact implements [forge.ArtifactService].
func (c *Client) DownloadArtifact(ctx context.Context, artifact forge.Artifact, directory string) (digest string, err error) {
	if artifact.SizeBytes > maxZipBytes {
		return "", errZipTooLarge
	}
	file, err := os.CreateTemp("", "gatekeeper-artifact-")
	if err != nil {
		return "", err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	var size int64
	err = c.retryRequest(ctx, "downloading the artifact "+artifact.Name, func() error {
		// A signed URL expires after one minute, so each attempt requests a new one.
		signedURL, err := c.getDownloadURL(ctx, artifact)
		if err != nil {
			return err
		}
		hash := sha256.New()
		if size, err = downloadURL(ctx, signedURL, io.MultiWriter(io.NewOffsetWriter(file, 0), hash)); err != nil {
			return err
		}
		digest = fmt.Sprintf("%x", hash.Sum(nil))
		if artifact.SHA256 != "" && digest != artifact.SHA256 && size <= maxZipBytes {
			return fmt.Errorf("the archive's SHA-256 is %s, but GitHub lists %s", digest, artifact.SHA256)
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	return digest, extractZip(file, size, directory)
}

func (c *Client) getDownloadURL(ctx context.Context, artifact forge.Artifact) (*url.URL, error) {
	request, err := c.api.NewRequest(ctx, http.MethodGet, fmt.Sprintf("repos/%s/actions/artifacts/%d/zip", c.repository, artifact.ID), nil)
	if err != nil {
		return nil, err
	}
	_, err = c.api.Do(request, nil)
	if redirect, ok := errors.AsType[*api.RedirectionError](err); ok && redirect.Location != nil {
		return request.URL.ResolveReference(redirect.Location), nil
	}
	if err == nil {
		err = errors.New("GitHub returned no download URL")
	}
	return nil, err
}

// downloadURL copies the content at signedURL to destination. It sends no token, and its errors omit signedURL.
func downloadURL(ctx context.Context, signedURL *url.URL, destination io.Writer) (int64, error) {
	request := (&http.Request{Method: http.MethodGet, URL: signedURL, Header: http.Header{}}).WithContext(ctx)
	response, err := (&http.Client{Timeout: downloadTimeout}).Do(request)
	if err != nil {
		return 0, errors.Unwrap(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return 0, fmt.Errorf("%s returned status %s", signedURL.Host, response.Status)
	}
	return io.Copy(destination, io.LimitReader(response.Body, maxZipBytes+1))
}
