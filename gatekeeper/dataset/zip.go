package dataset

import (
	"context"
	"io"

	"github.com/gatekeeper/gatekeeper/analysis/table"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/archive"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/csv"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/datafile"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/npy"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/textrows"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/xlsx"
)

// openZipTable opens a workbook, a .npz file, or an archive with one text file.
func openZipTable(ctx context.Context, file *datafile.File, requested []string) (tableDecoder, error) {
	zip, err := archive.OpenZip(file)
	switch {
	case err != nil:
		return nil, err
	case xlsx.IsWorkbook(zip):
		return openWorkbook(ctx, zip, requested)
	case npy.IsArchive(zip):
		return npy.OpenArchive(zip)
	}
	member, err := zip.OpenOnlyMember()
	if err != nil {
		return nil, err
	}
	return openTextTable(member, requested)
}

func openWorkbook(ctx context.Context, zip *archive.Zip, requested []string) (tableDecoder, error) {
	content, err := xlsx.ConvertToCSV(ctx, zip)
	if err != nil {
		return nil, err
	}
	sheet, err := zip.File.OpenConverted("sheet.csv", content)
	if err != nil {
		return nil, err
	}
	reader, err := textrows.Open(sheet)
	if err != nil {
		return nil, err
	}
	reader.Line = 0 // the first line declares the delimiter, and is not a row of the sheet
	return csv.Open(reader, requested)
}

func readZipArray(ctx context.Context, file *datafile.File) (*table.Array, error) {
	zip, err := archive.OpenZip(file)
	if err != nil {
		return nil, err
	}
	if len(zip.Names) != 1 {
		return nil, datafile.Errorf("the .npz file does not contain exactly one array. Save the array by itself, with numpy.save.")
	}
	member, err := zip.OpenOnlyMember()
	if err != nil {
		return nil, err
	}
	array, err := npy.ReadArray(ctx, member)
	if err == nil {
		// The checksum is verified at the end of the member.
		_, err = io.Copy(io.Discard, member)
	}
	return array, err
}
