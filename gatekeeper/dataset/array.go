package dataset

import (
	"context"

	"github.com/gatekeeper/gatekeeper/analysis/table"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/archive"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/datafile"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/npy"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// ReadArray loads a numeric .npy file, or a .npz file with one array, in C order: as Float32 if its dtype is float32 or float16,
// and otherwise as Float64. The elements are read-only, and valid until files is closed.
func ReadArray(ctx context.Context, files source.Files, path string) (*table.Array, error) {
	return datafile.Decode(ctx, files, path, func(file *datafile.File) (*table.Array, error) {
		if file.HasPrefix(archive.ZipMagic) {
			return readZipArray(ctx, file)
		}
		return npy.ReadArray(ctx, file)
	})
}
