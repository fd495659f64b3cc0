package source

import "context"

// IsLFSPointer reports whether path is a Git LFS pointer, so that opening it would be a download.
func (s *Snapshot) IsLFSPointer(ctx context.Context, path string) (bool, error) {
	blob, _, object, err := s.openBlob(ctx, path)
	if err != nil || object != nil {
		return object != nil, err
	}
	return false, blob.Close()
}
