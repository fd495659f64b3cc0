package git

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// maxLFSObjectBytes is the largest file that any GitHub plan stores.
const maxLFSObjectBytes = 5 << 30

// OpenLFS streams a Git LFS object after verifying its content against oid and size.
// A mirror downloads it from its remote, ignoring the repository's .lfsconfig.
func (r *Repository) OpenLFS(ctx context.Context, oid string, size int64) (io.ReadCloser, error) {
	if len(oid) != 64 || !IsID(oid) || size > maxLFSObjectBytes {
		return nil, fmt.Errorf("a Git LFS pointer must name a SHA-256 and at most %d GB", maxLFSObjectBytes>>30)
	}
	relativePath := filepath.Join("objects", oid[:2], oid[2:4], oid)
	for _, dir := range r.lfsDirs {
		file, err := os.Open(filepath.Join(dir, relativePath))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		if err := verifyLFS(file, oid, size); err != nil {
			return nil, errors.Join(err, file.Close())
		}
		return file, nil
	}
	if r.remote == nil {
		return nil, fmt.Errorf("the Git LFS object %s is not in this clone. Run `git lfs fetch --all`", oid)
	}
	if err := r.remote.downloadLFS(ctx, oid, size, filepath.Join(r.lfsDirs[0], relativePath)); err != nil {
		return nil, fmt.Errorf("downloading the Git LFS object %s: %w", oid, err)
	}
	return os.Open(filepath.Join(r.lfsDirs[0], relativePath))
}

// verifyLFS compares the digest and length of file with oid and size, and rewinds it.
func verifyLFS(file *os.File, oid string, size int64) error {
	hash := sha256.New()
	byteCount, err := io.Copy(hash, io.NewSectionReader(file, 0, size+1))
	if err != nil {
		return err
	}
	if byteCount != size || hex.EncodeToString(hash.Sum(nil)) != oid {
		return fmt.Errorf("the Git LFS object %s does not match its pointer's digest and size. Push it again with `git lfs push`", oid)
	}
	_, err = file.Seek(0, io.SeekStart)
	return err
}

func (remote *Remote) downloadLFS(ctx context.Context, oid string, size int64, path string) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Minute)
	defer cancel()
	request, err := remote.newDownloadRequest(ctx, oid, size)
	if err != nil {
		return err
	}
	body, err := sendRequest(http.DefaultClient, request)
	if err != nil {
		return err
	}
	defer body.Close()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), "partial-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if _, err = io.Copy(file, io.LimitReader(body, size+1)); err == nil {
		err = verifyLFS(file, oid, size)
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// newDownloadRequest queries the batch API for the object's URL. The returned request has the
// headers that the server specified, and never the remote's token.
func (remote *Remote) newDownloadRequest(ctx context.Context, oid string, size int64) (*http.Request, error) {
	const mediaType = "application/vnd.git-lfs+json"
	query := fmt.Appendf(nil, `{"operation":"download","transfers":["basic"],"objects":[{"oid":%q,"size":%d}]}`, oid, size)
	endpoint := strings.TrimSuffix(remote.URL, ".git") + ".git/info/lfs/objects/batch"
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint, bytes.NewReader(query))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Accept": {mediaType}, "Content-Type": {mediaType}}
	if remote.Token != "" {
		request.Header.Set("Authorization", remote.formatAuthorization())
	}
	body, err := sendRequest(&http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}, request)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	var batch struct {
		Objects []struct {
			Error   struct{ Message string }
			Actions struct {
				Download struct {
					Href   string
					Header map[string]string
				}
			}
		}
	}
	if err := json.UnmarshalRead(io.LimitReader(body, 1<<20), &batch, json.MatchCaseInsensitiveNames(true)); err != nil {
		return nil, err
	}
	if len(batch.Objects) == 1 && batch.Objects[0].Error.Message != "" {
		return nil, fmt.Errorf("the server responded %.300q. If the object is missing, push it with `git lfs push`", batch.Objects[0].Error.Message)
	}
	if len(batch.Objects) != 1 || batch.Objects[0].Actions.Download.Href == "" {
		return nil, errors.New("the server does not have the object. Push it with `git lfs push`")
	}
	download := batch.Objects[0].Actions.Download
	if request, err = http.NewRequestWithContext(ctx, http.MethodGet, download.Href, nil); err != nil {
		return nil, stripURL(err)
	}
	for name, value := range download.Header {
		request.Header.Set(name, value)
	}
	return request, nil
}

func sendRequest(client *http.Client, request *http.Request) (io.ReadCloser, error) {
	response, err := client.Do(request)
	if err != nil {
		return nil, stripURL(err)
	}
	if response.StatusCode != http.StatusOK {
		defer response.Body.Close()
		err := fmt.Errorf("%s returned HTTP %s", request.URL.Host, response.Status)
		var body struct {
			Message string `json:"message"`
		}
		if json.UnmarshalRead(io.LimitReader(response.Body, 1<<16), &body) == nil && body.Message != "" {
			if _, credential, ok := strings.Cut(request.Header.Get("Authorization"), " "); ok {
				body.Message = strings.ReplaceAll(body.Message, credential, "***")
			}
			err = fmt.Errorf("%w: %.300q", err, body.Message)
		}
		return nil, err
	}
	return response.Body, nil
}

// stripURL removes the URL from err, because a download URL may contain a signature.
func stripURL(err error) error {
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		return urlErr.Err
	}
	return err
}
