package boost

// lanes is the number of float64 in a vector register.
const lanes = 4

// gradientSums totals the gradients of a set of rows. It is padded to one vector register.
type gradientSums struct{ derivative, hessian, rows, _ float64 }

func (s gradientSums) add(t gradientSums) gradientSums {
	return gradientSums{derivative: s.derivative + t.derivative, hessian: s.hessian + t.hessian, rows: s.rows + t.rows}
}

func (s gradientSums) subtract(t gradientSums) gradientSums {
	return gradientSums{derivative: s.derivative - t.derivative, hessian: s.hessian - t.hessian, rows: s.rows - t.rows}
}

// histogram holds the sums of a leaf's rows for each bin, column after column.
type histogram []gradientSums

// addRowsScalar adds each of rows, in order, to its bin in the first width columns of group.
func addRowsScalar(h histogram, width int, group []binOffsets, gradients []gradient, rows []int32) {
	for _, row := range rows {
		derivative, hessian := float64(gradients[row].derivative), float64(gradients[row].hessian)
		for _, offset := range group[row][:width] {
			bin := &h[offset/offsetsPerBin]
			bin.derivative += derivative
			bin.hessian += hessian
			bin.rows++
		}
	}
}

func subtractHistogramScalar(h, part histogram) {
	for i := range h {
		h[i] = h[i].subtract(part[i])
	}
}
