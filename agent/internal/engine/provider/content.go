package provider

import (
	"bytes"
	"crypto/sha256"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"muster/agent/internal/engine/process"
)

// maxDiffInput keeps a run's memory and its report small.
const maxDiffInput = 256 << 10

// content is what a file should hold: a text, a copy of another file, or with neither, whatever it holds.
type content struct {
	Content  *process.Bytes `json:"content"`
	CopyFrom string         `json:"copy_from"`
}

func (c content) open() (io.ReadCloser, int64, error) {
	if c.CopyFrom != "" {
		info, err := os.Stat(c.CopyFrom)
		if err != nil {
			return nil, 0, err
		}
		in, err := os.Open(c.CopyFrom)
		return in, info.Size(), err
	}
	var text string
	if c.Content != nil {
		text = string(*c.Content)
	}
	return io.NopCloser(strings.NewReader(text)), int64(len(text)), nil
}

// matches reports whether the existing file of that size needs no new content.
func (c content) matches(path string, size int64) (bool, error) {
	if c.Content == nil && c.CopyFrom == "" {
		return true, nil
	}
	wanted, wantedSize, err := c.open()
	if err != nil {
		return false, err
	}
	defer wanted.Close()
	if size != wantedSize {
		return false, nil
	}
	present, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer present.Close()
	a, err := digest(wanted, size)
	if err != nil {
		return false, err
	}
	b, err := digest(present, size)
	return bytes.Equal(a, b), err
}

func digest(in io.Reader, size int64) ([]byte, error) {
	hash := sha256.New()
	_, err := io.Copy(hash, io.LimitReader(in, size)) // the limit also sizes the copy's buffer
	return hash.Sum(nil), err
}

// diff is empty if either side is large, binary or unreadable.
func (c content) diff(path string, exists bool) string {
	before, oldName := "", os.DevNull
	if exists {
		text, ok := content{CopyFrom: path}.text()
		if !ok {
			return ""
		}
		before, oldName = text, path
	}
	after, ok := c.text()
	if !ok {
		return ""
	}
	return udiff.Unified(oldName, path, before, after)
}

func (c content) text() (string, bool) {
	in, size, err := c.open()
	if err != nil {
		return "", false
	}
	defer in.Close()
	if size > maxDiffInput {
		return "", false
	}
	data, err := io.ReadAll(in)
	return string(data), err == nil && utf8.Valid(data) && bytes.IndexByte(data, 0) < 0
}
