package textfile

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestSavedFormsGiveTheSameTextOrNameTheLine(t *testing.T) {
	for content, want := range map[string]string{
		"é\nb\n": "é\nb\n", "\ufeffé\r\nb\r\n": "é\nb\n", "é\rb\r": "é\nb\n", "\ufffd": "\ufffd",
		"\xff\xfe\xe9\x00\r\x00\n\x00": "é\n", "\xfe\xff\x00\xe9": "é",
		"a\np\xe4ss": "f:2: this line is not UTF-8", "\ufeffp\xe4ss": "f:1: this line is not UTF-8",
		"a\x00b\x00": "f:1: this line is not UTF-8", "\xff\xfea\x00b": "f:1: this line is not UTF-8",
	} {
		text, err := Decode("f", []byte(content))
		if text != want && !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("%q gives %q, %v; want %q", content, text, err, want)
		}
	}
}

func TestAnEndlessFileIsRefusedByItsLimit(t *testing.T) {
	if _, err := Read("/dev/zero", 64<<10); !errors.Is(err, ErrTooBig) || err.Error() != "/dev/zero is over the limit of 64 KiB" {
		t.Errorf("got %v", err)
	}
}
