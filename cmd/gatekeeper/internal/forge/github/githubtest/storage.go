package githubtest

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"path"
)

// urlSignature is the secret in each URL on the storage host.
const urlSignature = "signed-by-storage"

// BlobStore is the storage host, which serves artifacts and Git LFS objects.
type BlobStore struct {
	*sharedState
	baseURL string
	blobs   map[string][]byte
}

func (s *BlobStore) signURL(name string) string {
	return s.baseURL + "/" + name + "?signature=" + urlSignature
}

// handleDownload serves a blob. It runs on a different host than the API, and must never receive the token.
func (s *BlobStore) handleDownload(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != "" {
		s.t.Error("a credential was sent to the storage host")
	}
	s.serveOperation(Download, w, r, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer s.lock()()
		content, ok := s.blobs[path.Base(r.URL.Path)]
		if !ok || r.URL.Query().Get("signature") != urlSignature {
			http.NotFound(w, r)
			return
		}
		_, _ = w.Write(content) // the client may have disconnected
	}))
}

// AddLFSObject stores content as a Git LFS object, and returns its pointer file.
func (s *BlobStore) AddLFSObject(content string) string {
	defer s.lock()()
	oid := fmt.Sprintf("%x", sha256.Sum256([]byte(content)))
	s.blobs[oid] = []byte(content)
	return fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %d\n", oid, len(content))
}

func (s *BlobStore) handleLFSBatch(w http.ResponseWriter, r *http.Request) {
	defer s.lock()()
	var request struct {
		Objects []object `json:"objects"`
	}
	s.decodeBody(r, &request)
	for _, requested := range request.Objects {
		if oid := fmt.Sprint(requested["oid"]); s.blobs[oid] != nil {
			requested["actions"] = object{"download": object{"href": s.signURL(oid)}}
		} else {
			requested["error"] = object{"code": http.StatusNotFound, "message": "Object does not exist"}
		}
	}
	writeJSON(w, http.StatusOK, request)
}
