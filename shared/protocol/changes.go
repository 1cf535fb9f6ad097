package protocol

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// MaxTextBytes bounds the text of a roster, in which an instance takes about 400 bytes, and of a stack's nodes.
const MaxTextBytes = 64 << 20

// Changes turn the text of one gzipped blob into that of another. They are small if most lines stay, so a roster
// and a stack's nodes have one instance on each line.
type Changes struct {
	// From is the Download.SHA256 of the earlier blob.
	From string `json:"from"`
	// TextSHA256 is the digest of the whole text that must result.
	TextSHA256 string `json:"text_sha256"`
	// Edits are gzipped. Each is three unsigned varints and some bytes: the offset and the length of
	// a part of the earlier text, and the number of new bytes that follow that part.
	Edits []byte `json:"edits"`
}

// ChangesBetween compares two texts line by line. from names the blob of the earlier one. It returns nil if more than mostAdded bytes are new.
func ChangesBetween(from string, earlier, later []byte, mostAdded int) *Changes {
	offsets, offset := map[[sha256.Size]byte]int{}, 0
	for line := range bytes.Lines(earlier) {
		offsets[sha256.Sum256(line)], offset = offset, offset+len(line)
	}
	var start, length int
	var edits, added []byte
	flush := func() {
		for _, number := range []int{start, length, len(added)} {
			edits = binary.AppendUvarint(edits, uint64(number))
		}
		edits = append(edits, added...)
	}
	for line := range bytes.Lines(later) {
		if len(added) == 0 && bytes.HasPrefix(earlier[start+length:], line) {
			length += len(line)
		} else if at, known := offsets[sha256.Sum256(line)]; known {
			flush()
			start, length, added = at, len(line), added[:0]
		} else if added = append(added, line...); len(edits)+len(added) > mostAdded {
			return nil
		}
	}
	flush()
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	_, _ = writer.Write(edits) // a buffer cannot fail
	_ = writer.Close()
	return &Changes{From: from, TextSHA256: fmt.Sprintf("%x", sha256.Sum256(later)), Edits: zipped.Bytes()}
}

var errChanges = errors.New("the changes do not fit the host's copy")

// Apply returns the later text, or an error if what results is not that.
func (c Changes) Apply(earlier []byte) ([]byte, error) {
	edits, err := Unzip(c.Edits)
	if err != nil {
		return nil, err
	}
	later := make([]byte, 0, len(earlier)+len(edits))
	for len(edits) > 0 {
		var numbers [3]int
		for n := range numbers {
			number, size := binary.Uvarint(edits)
			if size <= 0 || number > MaxTextBytes {
				return nil, errChanges
			}
			numbers[n], edits = int(number), edits[size:]
		}
		start, end, added := numbers[0], numbers[0]+numbers[1], numbers[2]
		if end > len(earlier) || added > len(edits) || len(later) > MaxTextBytes {
			return nil, errChanges
		}
		later, edits = append(append(later, earlier[start:end]...), edits[:added]...), edits[added:]
	}
	if fmt.Sprintf("%x", sha256.Sum256(later)) != c.TextSHA256 {
		return nil, errChanges
	}
	return later, nil
}

// Unzip returns the text of a gzipped blob, which may have MaxTextBytes.
func Unzip(blob []byte) ([]byte, error) {
	plain, err := gzip.NewReader(bytes.NewReader(blob))
	if err != nil {
		return nil, err
	}
	// A gzip stream ends with the length of its text.
	text := bytes.NewBuffer(make([]byte, 0, min(MaxTextBytes, int(binary.LittleEndian.Uint32(blob[len(blob)-4:])))+bytes.MinRead))
	if _, err = text.ReadFrom(io.LimitReader(plain, MaxTextBytes+1)); text.Len() > MaxTextBytes {
		return nil, fmt.Errorf("its text is over the limit of %d MiB", MaxTextBytes>>20)
	}
	return text.Bytes(), err
}
