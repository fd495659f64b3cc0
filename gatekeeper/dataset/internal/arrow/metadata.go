package arrow

import (
	"encoding/binary"
	"io"

	flatbuffers "github.com/google/flatbuffers/go"
)

// arrow-go allocates for the counts that metadata declares without comparing them with its size,
// and a failed allocation is fatal. The functions here panic on such a count first.

const (
	maxMetadataBytes = 16 << 20
	// maxMetadataCost limits the bytes that decoding all metadata of a file allocates, approximately.
	maxMetadataCost = 512 << 20
	elementCost     = 256
	maxNestingDepth = 64
	continuation    = 0xffffffff
)

// The field indexes in Arrow's Schema.fbs, Message.fbs and File.fbs.
const (
	schemaFields, schemaMetadata                       = 1, 2
	fieldName, fieldType, fieldChildren, fieldMetadata = 0, 3, 5, 6
	fieldTypeKind, timestampZone, timestampKind        = 2, 1, 10
	messageKind, messageHeader                         = 1, 2
	messageBodyLength, messageMetadata                 = 3, 4
	schemaKind, dictionaryKind, batchKind              = 1, 2, 3
	dictionaryBatch, batchVariadicCounts               = 1, 4
	footerSchema, footerDictionaries, footerBatches    = 1, 2, 3
	blockBytes                                         = 24
)

type metadataValidator struct {
	content io.ReaderAt
	cost    int64
}

func (v *metadataValidator) addCost(cost int64) {
	if v.cost += cost; cost < 0 || v.cost > maxMetadataCost {
		panic("the metadata exceeds its limit")
	}
}

func (v *metadataValidator) readBytes(offset, length int64) []byte {
	if v.addCost(length); length > maxMetadataBytes {
		panic("the metadata exceeds its limit")
	}
	data := make([]byte, length)
	if n, err := v.content.ReadAt(data, offset); n < len(data) {
		panic(err)
	}
	return data
}

func (v *metadataValidator) readUint32(offset int64) int64 {
	return int64(binary.LittleEndian.Uint32(v.readBytes(offset, 4)))
}

func (v *metadataValidator) readRoot(offset, length int64) flatTable {
	data := v.readBytes(offset, length)
	return flatTable{flatbuffers.Table{Bytes: data, Pos: flatbuffers.GetUOffsetT(data)}}
}

// validateStream also requires the end-of-stream marker, without which a truncated stream is valid.
func (v *metadataValidator) validateStream() {
	for offset := v.validateMessage(0); offset > 0; {
		offset = v.validateMessage(offset)
	}
}

func (v *metadataValidator) validateFile(size int64) {
	end := size - int64(len(fileMagic)) - 4
	length := v.readUint32(end)
	footer := v.readRoot(end-length, length)
	v.validateSchema(footer.getTable(footerSchema))
	for _, index := range []int{footerDictionaries, footerBatches} {
		start, count := v.getVector(footer, index)
		for i := range count {
			v.validateMessage(footer.GetInt64(start + i*blockBytes))
		}
	}
}

// validateMessage returns the offset of the next message, or 0 at the end of the stream.
func (v *metadataValidator) validateMessage(offset int64) int64 {
	length := v.readUint32(offset)
	if offset += 4; length == continuation {
		length, offset = v.readUint32(offset), offset+4
	}
	if length == 0 {
		return 0
	}
	message := v.readRoot(offset, length)
	v.validatePairs(message, messageMetadata)
	header := message.getTable(messageHeader)
	switch message.GetByteSlot(toSlot(messageKind), 0) {
	case schemaKind:
		v.validateSchema(header)
	case dictionaryKind:
		v.validateBatch(header.getTable(dictionaryBatch))
	case batchKind:
		v.validateBatch(header)
	default:
		panic("unsupported message")
	}
	next := offset + length + message.GetInt64Slot(toSlot(messageBodyLength), 0)
	if next < offset+length {
		panic("negative body length")
	}
	return next
}

func (v *metadataValidator) validateBatch(batch flatTable) {
	start, count := v.getVector(batch, batchVariadicCounts)
	for i := range count {
		v.addCost(elementCost * min(max(batch.GetInt64(start+8*i), -1), maxMetadataCost))
	}
}

func (v *metadataValidator) validateSchema(schema flatTable) {
	v.validatePairs(schema, schemaMetadata)
	v.validateFields(schema, schemaFields, 0)
}

func (v *metadataValidator) validateFields(parent flatTable, index, depth int) {
	if depth > maxNestingDepth {
		panic("the schema is nested too deeply")
	}
	start, count := v.getVector(parent, index)
	for i := range count {
		field := parent.followOffset(start + 4*i)
		v.validateString(field, fieldName)
		if field.GetByteSlot(toSlot(fieldTypeKind), 0) == timestampKind {
			v.validateString(field.getTable(fieldType), timestampZone)
		}
		v.validatePairs(field, fieldMetadata)
		v.validateFields(field, fieldChildren, depth+1)
	}
}

func (v *metadataValidator) validatePairs(parent flatTable, index int) {
	start, count := v.getVector(parent, index)
	for i := range count {
		pair := parent.followOffset(start + 4*i)
		v.validateString(pair, 0)
		v.validateString(pair, 1)
	}
}

func (v *metadataValidator) validateString(parent flatTable, index int) {
	if offset := parent.getOffset(index); offset != 0 {
		v.addCost(int64(parent.VectorLen(offset)))
	}
}

func (v *metadataValidator) getVector(parent flatTable, index int) (start, count flatbuffers.UOffsetT) {
	offset := parent.getOffset(index)
	if offset == 0 {
		return 0, 0
	}
	v.addCost(elementCost * int64(parent.VectorLen(offset)))
	return parent.Vector(offset), flatbuffers.UOffsetT(parent.VectorLen(offset))
}

type flatTable struct{ flatbuffers.Table }

func toSlot(index int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*index) }

func (t flatTable) getOffset(index int) flatbuffers.UOffsetT {
	return flatbuffers.UOffsetT(t.Offset(toSlot(index)))
}

func (t flatTable) followOffset(position flatbuffers.UOffsetT) flatTable {
	return flatTable{flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(position)}}
}

func (t flatTable) getTable(index int) flatTable {
	if t.getOffset(index) == 0 {
		panic("a required table is missing")
	}
	return t.followOffset(t.Pos + t.getOffset(index))
}
