package contract

import (
	"bytes"
	"testing"

	"muster/shared/ports"
)

// Secrets tests a ports.Secrets. stranger has another key.
func Secrets(t *testing.T, secrets, stranger ports.Secrets) {
	for _, plain := range [][]byte{{}, []byte("hunter2"), bytes.Repeat([]byte("long"), 10_000)} {
		sealed, err := secrets.Seal(t.Context(), "shop", plain)
		must(t, err)
		if again, err := secrets.Seal(t.Context(), "shop", plain); err != nil || bytes.Equal(again, sealed) || len(plain) > 0 && bytes.Contains(sealed, plain) {
			t.Errorf("the sealed form gives the value away (%v)", err)
		}
		if got, err := secrets.Open(t.Context(), "shop", sealed); err != nil || !bytes.Equal(got, plain) {
			t.Errorf("opened %.20q, %v", got, err)
		}
		if _, err := secrets.Open(t.Context(), "blog", sealed); err == nil {
			t.Error("it opened for another owner")
		}
		if _, err := secrets.Open(t.Context(), "shop", sealed[:len(sealed)-1]); err == nil {
			t.Error("it opened though it was cut short")
		}
		if got, err := stranger.Open(t.Context(), "shop", sealed); err == nil {
			t.Errorf("another key opened %.20q", got)
		}
	}
}
