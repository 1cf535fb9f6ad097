package serve

import (
	"crypto/sha256"
	"crypto/x509"
	"fmt"
	"net"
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
	key, err := loadAccessKey(path)
	if again, _ := loadAccessKey(path); err != nil || again != key {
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
		a := attempt{key.id, key.secret, "execute-api", "/v1/DescribeStacks", "{}", 0}
		spoil(&a)
		r, _ := http.NewRequest(http.MethodPost, "http://127.0.0.1:1/v1/DescribeStacks", strings.NewReader("{}"))
		r.Header.Set("Content-Type", "application/json")
		credentials := aws.Credentials{AccessKeyID: a.id, SecretAccessKey: a.secret}
		if err := v4.NewSigner().SignHTTP(t.Context(), credentials, r, fmt.Sprintf("%x", sha256.Sum256([]byte("{}"))), a.service, "eu-west-1", now().Add(-a.age)); err != nil {
			t.Fatal(err)
		}
		r.URL.Path = a.path
		refusal := key.verify(r, []byte(a.body), now())
		if (refusal == nil) != (want == "") || refusal != nil && !strings.Contains(refusal.Message, want) {
			t.Errorf("got %v, want %q", refusal, want)
		}
	}
}

func TestTLSIsUsedOffLoopbackUnderOneLastingCA(t *testing.T) {
	o := options{data: t.TempDir(), url: "https://muster.example.com:7450"}
	everywhere := &net.TCPAddr{IP: net.IPv4zero, Port: 7450}
	first, err := chooseTransport(o, everywhere)
	if err != nil || first.config == nil {
		t.Fatalf("got %+v, %v", first, err)
	}
	second, err := chooseTransport(o, everywhere)
	if err != nil || second.caFingerprint != first.caFingerprint {
		t.Fatalf("the CA changed: %v", err)
	}
	ca, _ := x509.ParseCertificate(first.config.Certificates[0].Certificate[1])
	roots := x509.NewCertPool()
	roots.AddCert(ca)
	if _, err := second.config.Certificates[0].Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: "muster.example.com"}); err != nil {
		t.Error(err)
	}
	plain, err := chooseTransport(options{data: o.data}, &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 7450})
	if err != nil || plain.config != nil || plain.endpoint != "http://127.0.0.1:7450" {
		t.Errorf("on loopback: %+v, %v", plain, err)
	}
}
