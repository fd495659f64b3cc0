package table

// AppendKey appends an encoding of the cells of columns at row, which is equal for rows with equal keys.
func AppendKey(key []byte, columns []*Column, row int) []byte {
	for _, column := range columns {
		if !column.IsMissing(row) {
			key = append(key, column.Value(row).String()...)
		}
		key = append(key, 0)
	}
	return key
}

// FindColumns returns the columns called names, or nil unless t has all of them.
func (t *Table) FindColumns(names []string) (columns []*Column) {
	for _, name := range names {
		if !t.HasColumn(name) {
			return nil
		}
		columns = append(columns, t.Columns[t.findColumn(name)])
	}
	return columns
}

// SharesKeys reports whether a row of a has the keys of a row of b. It is false if either lacks one of those columns.
func SharesKeys(a, b *Table, keys []string) bool {
	aColumns, bColumns := a.FindColumns(keys), b.FindColumns(keys)
	if aColumns == nil || bColumns == nil {
		return false
	}
	seen := make(map[string]bool, a.RowCount)
	for row := range a.RowCount {
		seen[string(AppendKey(nil, aColumns, row))] = true
	}
	for row := range b.RowCount {
		if seen[string(AppendKey(nil, bColumns, row))] {
			return true
		}
	}
	return false
}
