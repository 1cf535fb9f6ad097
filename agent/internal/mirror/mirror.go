// Package mirror keeps the host's copy of a blob that changes a little at a time, such as its stack's roster.
package mirror

import (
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

// read returns the text without checking it, and the digest that it should have.
func (c Copy) read() (text []byte, digest string) {
	data, _ := os.ReadFile(string(c)) // without one, the blob is fetched
	if len(data) < headingBytes {
		return nil, ""
	}
	return data[headingBytes:], string(data[headingBytes-65 : headingBytes-1])
}

func digestOf(text []byte) string { return fmt.Sprintf("%x", sha256.Sum256(text)) }

// Get returns the text of a blob: from the copy, from that and the download's changes, or else from the gzipped whole
// that fetch returns. If keep is set, that text becomes the copy.
func (c Copy) Get(want protocol.Download, keep bool, fetch func() ([]byte, error)) (text []byte, err error) {
	var digest string
	switch held := c.Held(); {
	case held == want.SHA256:
		if text, digest := c.read(); digestOf(text) == digest {
			return text, nil
		}
	case want.Changes != nil && held == want.Changes.From:
		// The result is checked, so the copy need not be. Changes that do not fit lead to the whole.
		earlier, _ := c.read()
		text, _ = want.Changes.Apply(earlier)
		digest = want.Changes.TextSHA256
	}
	if text == nil {
		if text, err = fetch(); err == nil {
			text, err = protocol.Unzip(text)
		}
		digest = digestOf(text)
	}
	if err == nil && keep {
		c.write(fmt.Appendf(nil, heading, want.SHA256, digest), text)
	}
	return text, err
}

// write may fail, such as on a full disk. The next run then fetches more.
func (c Copy) write(heading, text []byte) {
	if os.MkdirAll(filepath.Dir(string(c)), 0o700) != nil {
		return
	}
	// Writing over the old pages costs less than emptying the file first.
	if file, err := os.OpenFile(string(c), os.O_WRONLY|os.O_CREATE, 0o600); err == nil {
		_, _ = file.Write(heading)
		_, _ = file.Write(text)
		_ = file.Truncate(int64(len(heading) + len(text)))
		_ = file.Close()
	}
}
