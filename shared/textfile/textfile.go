// Package textfile reads the text files that people write, as their editors and shells save them.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrTooBig is in the error for a file past its limit.
var ErrTooBig = errors.New("is over the limit")

// Bytes reads a file of at most limit bytes, and no more than that of a larger one.
func Bytes(path string, limit int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	if len(content) <= limit {
		return content, err
	}
	size := fmt.Sprintf("%d KiB", limit>>10)
	if limit%(1<<20) == 0 {
		size = fmt.Sprintf("%d MiB", limit>>20)
	}
	return nil, fmt.Errorf("%s %w of %s", path, ErrTooBig, size)
}

// Read is Bytes and then Decode.
func Read(path string, limit int) (string, error) {
	content, err := Bytes(path, limit)
	if err != nil {
		return "", err
	}
	return Decode(path, content)
}

// Decode returns UTF-8, or UTF-16 that has a byte order mark, as text without the mark and with LF for every line break.
// It refuses anything else by the line, since a guess at an encoding could silently change a password.
func Decode(name string, content []byte) (string, error) {
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(decoded))
	wasUTF8 := utf8.Valid(content)
	if at := strings.IndexFunc(text, func(c rune) bool { return c == 0 || c == utf8.RuneError && !wasUTF8 }); at >= 0 {
		return "", fmt.Errorf("%s:%d: this line is not UTF-8 text; save the file as UTF-8", name, 1+strings.Count(text[:at], "\n"))
	}
	return text, nil
}
