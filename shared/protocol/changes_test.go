package protocol

import (
	"bytes"
	"fmt"
	"testing"
)

func FuzzChanges(f *testing.F) {
	for _, seed := range [][2]string{{"", ""}, {"a\nb\nc\n", "c\nb\nx\na\n"}, {"a\na\nb", "a\nbc\na\na\nb"}, {"a\n", ""}, {"", "a"}} {
		f.Add([]byte(seed[0]), []byte(seed[1]), []byte("another\n"))
	}
	f.Fuzz(func(t *testing.T, earlier, later, other []byte) {
		changes := ChangesBetween("", earlier, later, MaxTextBytes)
		if got, err := changes.Apply(earlier); err != nil || !bytes.Equal(got, later) {
			t.Fatalf("got %q, %v", got, err)
		}
		if got, err := changes.Apply(other); err == nil && !bytes.Equal(got, later) {
			t.Errorf("another text gave %q", got)
		}
		if changes.Edits = other; len(later) > 0 {
			if got, err := changes.Apply(earlier); err == nil && !bytes.Equal(got, later) {
				t.Errorf("other edits gave %q", got)
			}
		}
	})
}

func TestOneNewLineAmongManyIsSmall(t *testing.T) {
	var earlier, later []byte
	for n := range 5000 {
		if later = fmt.Appendf(later, "host %d\n", n); n != 2500 {
			earlier = fmt.Appendf(earlier, "host %d\n", n)
		}
	}
	if size := len(ChangesBetween("", earlier, later, MaxTextBytes).Edits); size > 64 {
		t.Errorf("the edits have %d bytes", size)
	}
}

func TestNodesOnOneLineAreSplitToo(t *testing.T) {
	nodes, err := SplitNodes([]byte(`{"format":1,"nodes":{"a":{"sha256":"1","normal":{"x":"y"}},"b":{"sha256":"2","withheld":"why"}}}` + "\n"))
	a, _ := Summary(nodes["a"])
	b, _ := Summary(nodes["b"])
	if err != nil || a.SHA256 != "1" || a.Withheld != "" || b.Withheld != "why" {
		t.Errorf("got %+v, %+v, %v", a, b, err)
	}
	if _, err := SplitNodes([]byte("{\"format\":2,\"nodes\":{\n}}\n")); err == nil {
		t.Error("a newer format was read")
	}
}
