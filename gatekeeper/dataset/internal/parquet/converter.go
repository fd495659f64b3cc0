package parquet

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/column"
)

// converter converts the values of one column chunk to numbers or to text codes.
type converter[T any] interface {
	setDictionary(entries values)
	lookUpIndexes(dst []T, indexes []int32) error
	convertValues(dst []T, src values) error
	missingValue() T
}

type numberConverter struct {
	valueType
	inexact    *atomic.Bool // set if an integer exceeds the exact range of float64
	dictionary []float64
}

func (*numberConverter) missingValue() float64 { return math.NaN() }

func (c *numberConverter) setDictionary(entries values) {
	c.dictionary = make([]float64, entries.count)
	_ = c.convertValues(c.dictionary, entries) // never fails
}

func (c *numberConverter) lookUpIndexes(dst []float64, indexes []int32) error {
	dictionary, dst := c.dictionary, dst[:len(indexes)]
	for i, index := range indexes {
		dst[i] = dictionary[index]
	}
	return nil
}

func (c *numberConverter) convertValues(dst []float64, src values) error {
	if !c.decodeNumbers(dst, src) {
		c.inexact.Store(true)
	}
	return nil
}

type textConverter struct {
	valueType
	levels *column.Dictionary
	text   []byte
	// A dictionary entry is assigned a code on first use, so that codes match those of a CSV file.
	entries values
	codes   []int32
}

const unassignedCode = -2

func (*textConverter) missingValue() int32 { return column.MissingCode }

func (c *textConverter) setDictionary(entries values) {
	c.entries, c.codes = entries, slices.Repeat([]int32{unassignedCode}, entries.count)
}

func (c *textConverter) internValue(raw []byte) (int32, error) {
	c.text = c.appendText(c.text[:0], raw)
	return c.levels.Intern(c.text)
}

func (c *textConverter) lookUpIndexes(dst, indexes []int32) (err error) {
	codes, dst := c.codes, dst[:len(indexes)]
	for i, index := range indexes {
		if codes[index] == unassignedCode {
			if codes[index], err = c.internValue(c.entries.at(int(index))); err != nil {
				return err
			}
		}
		dst[i] = codes[index]
	}
	return nil
}

func (c *textConverter) convertValues(dst []int32, src values) (err error) {
	for i := range dst {
		if dst[i], err = c.internValue(src.at(i)); err != nil {
			return err
		}
	}
	return nil
}
