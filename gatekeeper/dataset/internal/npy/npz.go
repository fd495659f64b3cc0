package npy

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/archive"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/column"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/datafile"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/limit"
)

// IsArchive reports whether zip is a .npz file.
func IsArchive(zip *archive.Zip) bool {
	names := zip.ListDataFiles()
	return len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return !strings.HasSuffix(name, ".npy") })
}

// ArchiveDecoder decodes a .npz file. A vector is a column, and the columns of any other array are named ARRAY.COLUMN.
type ArchiveDecoder struct {
	zip     *archive.Zip
	names   []string
	origins []columnOrigin
}

// columnOrigin locates a column in the archive.
type columnOrigin struct {
	member string
	index  int
}

// OpenArchive reads the header of each array. An array that is not a table is an error only if it is requested.
func OpenArchive(zip *archive.Zip) (*ArchiveDecoder, error) {
	d, members := &ArchiveDecoder{zip: zip}, zip.ListDataFiles()
	if len(members) > maxArrays {
		return nil, datafile.Errorf("the .npz file exceeds the limit of %d arrays. Save only those that the gate reads.", maxArrays)
	}
	for _, member := range members {
		name := strings.TrimSuffix(member, ".npy")
		array, err := d.openArray(member)
		if err != nil || len(array.shape) == 1 && !array.structured {
			d.names, d.origins = append(d.names, name), append(d.origins, columnOrigin{member, 0})
			continue
		}
		for i, field := range array.columns {
			d.names, d.origins = append(d.names, name+"."+field.name), append(d.origins, columnOrigin{member, i})
		}
		if err := limit.CheckColumnCount(len(d.names)); err != nil {
			return nil, err
		}
	}
	return d, nil
}

const maxArrays = 1000

func (d *ArchiveDecoder) openArray(member string) (*TableDecoder, error) {
	file, err := d.zip.OpenMember(member)
	if err != nil {
		return nil, err
	}
	return OpenTable(file)
}

// Header returns the column names.
func (d *ArchiveDecoder) Header() (names []string, fromSchema bool) { return d.names, true }

// ReadColumns decodes the arrays that builders refer to, which must have the same length.
func (d *ArchiveDecoder) ReadColumns(ctx context.Context, builders []*column.Builder) (*column.Set, error) {
	var members []string
	buildersByMember := map[string][]*column.Builder{}
	for _, builder := range builders {
		origin := d.origins[builder.HeaderIndex]
		if buildersByMember[origin.member] == nil {
			members = append(members, origin.member)
		}
		builder.HeaderIndex, buildersByMember[origin.member] = origin.index, append(buildersByMember[origin.member], builder)
	}
	result := &column.Set{Builders: builders, FormatPosition: column.FormatRowNumber}
	for i, member := range members {
		array, err := d.openArray(member)
		if err != nil {
			return nil, err
		}
		if i > 0 && array.shape[0] != result.RowCount {
			return nil, datafile.Errorf("columns %q and %q have different lengths. Save one value per row in each array.", builders[0].Name, buildersByMember[member][0].Name)
		}
		result.RowCount = array.shape[0]
		if err := limit.CheckRowCount(result.RowCount, len(builders)); err != nil {
			return nil, err
		}
		if _, err := array.ReadColumns(ctx, buildersByMember[member]); err != nil {
			return nil, err
		}
		// The checksum is verified at the end of the member.
		if _, err := io.Copy(io.Discard, array.file); err != nil {
			return nil, err
		}
	}
	return result, nil
}
