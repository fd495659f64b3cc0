package boost

// leafHeap is a max-heap, by gain, of the splittable leaves. It sifts exactly as Python's heapq does,
// unlike container/heap, because that breaks ties, which are frequent in unweighted samples.
type leafHeap []*leaf

func (q *leafHeap) push(l *leaf) {
	*q = append(*q, l)
	q.siftUp(len(*q)-1, l)
}

func (q *leafHeap) pop() *leaf {
	items := *q
	top, last := items[0], items[len(items)-1]
	items = items[:len(items)-1]
	*q = items
	if len(items) == 0 {
		return top
	}
	position := 0
	for child := 1; child < len(items); child = 2*position + 1 {
		if child+1 < len(items) && items[child].best.gain <= items[child+1].best.gain {
			child++
		}
		items[position], position = items[child], child
	}
	q.siftUp(position, last)
	return top
}

// siftUp stores l at position, or higher while its gain exceeds its parent's.
func (q *leafHeap) siftUp(position int, l *leaf) {
	items := *q
	for position > 0 && l.best.gain > items[(position-1)/2].best.gain {
		items[position], position = items[(position-1)/2], (position-1)/2
	}
	items[position] = l
}
