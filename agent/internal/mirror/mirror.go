// Package mirror keeps the host's copy of a blob that changes a little at a time, such as its stack's roster.
package mirror

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"muster/shared/protocol"
)

// heading is a copy's first line: its format, the blob's digest, and that of the text which follows.
const (
	heading      = "1 %64s %64s\n"
	headingBytes = 2 + 65 + 65
)

// Copy is the path of one such file. It is checked whenever it is read, so it needs no sync to the disk.
type Copy string

// Held is the digest of the blob that was last kept, or "".
func (c Copy) Held() string {
	file, err := os.Open(string(c))
	if err != nil {
		return ""
	}
	defer file.Close()
	var blob, text string
	_, _ = fmt.Fscanf(io.LimitReader(file, headingBytes), heading, &blob, &text) // a copy that is torn names nothing of use
	if !protocol.IsSHA256(blob) {
		return ""
	}
	return blob
}

// read returns nil unless the copy is of this blob, and whole.
func (c Copy) read(blob string) []byte {
	data, _ := os.ReadFile(string(c)) // without one, the blob is fetched
	if len(data) < headingBytes || !bytes.Equal(data[:headingBytes], headingOf(blob, data[headingBytes:])) {
		return nil
	}
	return data[headingBytes:]
}

func headingOf(blob string, text []byte) []byte {
	return fmt.Appendf(nil, heading, blob, fmt.Sprintf("%x", sha256.Sum256(text)))
}

// Get returns the text of a blob: from the copy, from that and the download's changes, or else from the gzipped whole
// that fetch returns. If keep is set, that text becomes the copy.
func (c Copy) Get(want protocol.Download, keep bool, fetch func() ([]byte, error)) (text []byte, err error) {
	switch held := c.Held(); {
	case held == want.SHA256:
		if text = c.read(held); text != nil {
			return text, nil
		}
	case want.Changes != nil && held == want.Changes.From:
		// The result is checked, so the copy need not be. Changes that do not fit lead to the whole.
		if data, _ := os.ReadFile(string(c)); len(data) >= headingBytes {
			text, _ = want.Changes.Apply(data[headingBytes:])
		}
	}
	if text == nil {
		if text, err = fetch(); err == nil {
			text, err = protocol.Unzip(text)
		}
	}
	if err == nil && keep {
		c.write(want.SHA256, text)
	}
	return text, err
}

// write may fail, such as on a full disk. The next run then fetches more.
func (c Copy) write(blob string, text []byte) {
	if os.MkdirAll(filepath.Dir(string(c)), 0o700) != nil {
		return
	}
	if file, err := os.OpenFile(string(c), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600); err == nil {
		_, _ = file.Write(headingOf(blob, text))
		_, _ = file.Write(text)
		_ = file.Close()
	}
}
