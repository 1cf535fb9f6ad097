package accesskey

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

func TestSignaturesAreChecked(t *testing.T) {
	path := filepath.Join(t.TempDir(), "credentials")
	key, err := Load(path)
	if again, _ := Load(path); err != nil || again != key {
		t.Fatalf("the key did not last: %v", err)
	}
	type attempt struct {
		id, secret, service, path, body string
		age                             time.Duration
	}
	for want, spoil := range map[string]func(*attempt){
		"":                       func(*attempt) {},
		"not this server's":      func(a *attempt) { a.id = "OTHER" },
		"check the secret key":   func(a *attempt) { a.secret += "x" },
		"does not match":         func(a *attempt) { a.body = "[]" },
		"changes the request":    func(a *attempt) { a.path = "/v1/DeleteStack" },
		"check the clocks":       func(a *attempt) { a.age = 6 * time.Minute },
		"signed for the service": func(a *attempt) { a.service = "s3" },
	} {
		a := attempt{key.ID, key.secret, "execute-api", "/v1/DescribeStacks", "{}", 0}
		spoil(&a)
		r, _ := http.NewRequest(http.MethodPost, "http://127.0.0.1:1/v1/DescribeStacks", strings.NewReader("{}"))
		r.Header.Set("Content-Type", "application/json")
		credentials := aws.Credentials{AccessKeyID: a.id, SecretAccessKey: a.secret}
		if err := v4.NewSigner().SignHTTP(t.Context(), credentials, r, fmt.Sprintf("%x", sha256.Sum256([]byte("{}"))), a.service, "eu-west-1", time.Now().Add(-a.age)); err != nil {
			t.Fatal(err)
		}
		r.URL.Path = a.path
		refusal := key.Verify(r, []byte(a.body), "execute-api", time.Now())
		if (refusal == nil) != (want == "") || refusal != nil && !strings.Contains(refusal.Message, want) {
			t.Errorf("got %v, want %q", refusal, want)
		}
	}
}
