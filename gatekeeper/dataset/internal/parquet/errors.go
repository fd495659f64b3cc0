package parquet

import (
	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/datafile"
)

// recoverCorruption calls decode and reports a panic or a library error as a corrupt file.
// The library's message is discarded because it might quote a cell.
func recoverCorruption(decode func() error) (err error) {
	defer func() {
		if recover() != nil {
			err = newCorruptFileError()
		}
	}()
	if err = decode(); input.IgnoreError(err) != nil {
		return newCorruptFileError()
	}
	return err
}

func newCorruptFileError() error {
	return datafile.Errorf("the Parquet file is corrupt, encrypted or truncated. Write it again.")
}

func newUnsupportedEncodingError() error {
	return datafile.Errorf("the file uses an unsupported Parquet encoding or codec. Write it again with the defaults of pyarrow or Polars.")
}

func newPageLimitError() error {
	return datafile.Errorf("a page exceeds the limit of %d MB or %d values. Write the file with smaller row groups.", maxPageBytes>>20, maxPageValues)
}

func newMetadataLimitError() error {
	return datafile.Errorf("the metadata exceeds the limit of %d MB or %d entries, or is nested too deeply. Write the file with larger row groups or fewer columns.", maxFooterBytes>>20, maxFooterItems)
}
