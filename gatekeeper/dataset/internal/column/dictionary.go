package column

import (
	"hash/maphash"

	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/buffer"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/datafile"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/limit"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/memory"
)

const (
	maxTextBytes       = 1 << 30 // of distinct strings in one file, including entryOverheadBytes
	entryOverheadBytes = 32
	reservationBytes   = 64 << 10
)

// Dictionary assigns codes to distinct strings in order of first occurrence. Unlike a Go map, it
// does not allocate per string and contains no pointers for the garbage collector to scan.
type Dictionary struct {
	textBytes *limit.ByteCounter
	// Memory counts the strings, in batches: unreservedBytes are not counted yet.
	Memory          *memory.Account
	unreservedBytes int
	seed            maphash.Seed
	text            []byte
	offsets         []uint32 // string i is text[offsets[i]:offsets[i+1]]
	slots           []slot   // open addressing, with a load factor of at most 0.75
}

type slot struct {
	hash        uint32
	codePlusOne int32 // 0 in an empty slot
}

// Intern returns the code of text, adding it if necessary. The code of empty text is MissingCode.
func (d *Dictionary) Intern(text []byte) (int32, error) {
	if len(text) == 0 {
		return MissingCode, nil
	}
	if 4*len(d.offsets) >= 3*len(d.slots) {
		d.growSlots()
	}
	hash, mask := uint32(maphash.Bytes(d.seed, text)), uint32(len(d.slots)-1)
	i := hash & mask
	for ; d.slots[i].codePlusOne != 0; i = (i + 1) & mask {
		if s := d.slots[i]; s.hash == hash && string(d.text[d.offsets[s.codePlusOne-1]:d.offsets[s.codePlusOne]]) == string(text) {
			return s.codePlusOne - 1, nil
		}
	}
	if d.textBytes.Add(len(text)+entryOverheadBytes) > maxTextBytes {
		return 0, datafile.Errorf("the requested columns exceed the limit of %d GB of distinct text. Use shorter ids, or numbers.", maxTextBytes>>30)
	}
	if d.unreservedBytes += len(text) + entryOverheadBytes; d.unreservedBytes >= reservationBytes {
		if err := d.Memory.Reserve(d.unreservedBytes); err != nil {
			return 0, err
		}
		d.unreservedBytes = 0
	}
	d.slots[i] = slot{hash, int32(len(d.offsets))}
	d.text = append(buffer.Grow(d.text, len(text)), text...)
	d.offsets = append(buffer.Grow(d.offsets, 1), uint32(len(d.text)))
	return d.slots[i].codePlusOne - 1, nil
}

func (d *Dictionary) growSlots() {
	if d.slots == nil {
		d.seed, d.offsets = maphash.MakeSeed(), []uint32{0}
	}
	oldSlots := d.slots
	d.slots = make([]slot, max(64, 2*len(oldSlots)))
	mask := uint32(len(d.slots) - 1)
	for _, s := range oldSlots {
		if s.codePlusOne == 0 {
			continue
		}
		i := s.hash & mask
		for d.slots[i].codePlusOne != 0 {
			i = (i + 1) & mask
		}
		d.slots[i] = s
	}
}

// takeStrings returns the strings indexed by code, and resets d.
func (d *Dictionary) takeStrings() []string {
	text, levels := buffer.AsString(d.text), make([]string, max(0, len(d.offsets)-1))
	for i := range levels {
		levels[i] = text[d.offsets[i]:d.offsets[i+1]]
	}
	*d = Dictionary{}
	return levels
}
