package client

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"muster/shared/protocol"
)

var key = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))

func connect(t *testing.T, a Address) *Client {
	link, err := NewLink(a)
	if err != nil {
		t.Fatal(err)
	}
	return New(link, key, "i1", "machine")
}

func hex(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

type issued struct {
	*x509.Certificate
	key ed25519.PrivateKey
}

// issue makes a CA when there is no parent, and otherwise a leaf for an address.
func issue(t *testing.T, parent *issued, ip string) *issued {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), BasicConstraintsValid: true, IsCA: parent == nil}
	if parent == nil {
		parent, template.Subject.CommonName = &issued{template, private}, "CA"
	} else {
		template.IPAddresses = []net.IP{net.ParseIP(ip)}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, parent.Certificate, public, parent.key)
	if err != nil {
		t.Fatal(err)
	}
	certificate, _ := x509.ParseCertificate(der)
	return &issued{certificate, private}
}

func TestTheTokenPinsTheCA(t *testing.T) {
	ca, other := issue(t, nil, ""), issue(t, nil, "")
	for name, c := range map[string]struct {
		leaf, shown *issued
		trusted     bool
	}{
		"its own":                       {issue(t, ca, "127.0.0.1"), ca, true},
		"another CA":                    {issue(t, other, "127.0.0.1"), other, false},
		"another's leaf before this CA": {issue(t, other, "127.0.0.1"), ca, false},
		"a leaf for another host":       {issue(t, ca, "127.0.0.2"), ca, false},
	} {
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "{}") }))
		server.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{c.leaf.Raw, c.shown.Raw}, PrivateKey: c.leaf.key}}}
		server.Config.ErrorLog = log.New(io.Discard, "", 0)
		server.StartTLS()
		client := connect(t, Address{Endpoint: server.URL, CAFingerprint: hex(ca.Raw)})
		_, err := client.Register(t.Context(), protocol.RegisterRequest{})
		if c.trusted && (err != nil || hex(client.Address().CA) != hex(ca.Raw)) || !c.trusted && !errors.Is(err, ErrUntrusted) {
			t.Errorf("%s: %v", name, err)
		}
		server.Close()
	}
}

func TestAStaleStampCorrectsTheClock(t *testing.T) {
	for _, skew := range []time.Duration{time.Hour, -time.Hour} {
		var newest, refused int64
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			s, _ := protocol.ParseSignature(r.Header.Get(protocol.SignatureHeader))
			now := time.Now().Add(skew)
			if s.Verify(key.Public().(ed25519.PublicKey), r.Method, r.URL.Path, body) &&
				s.Stamp > newest && now.Sub(time.UnixMicro(s.Stamp)).Abs() < protocol.MaxClockSkew {
				newest = s.Stamp
				fmt.Fprint(w, "{}")
				return
			}
			refused++
			w.WriteHeader(http.StatusUnauthorized)
			_ = json.NewEncoder(w).Encode(protocol.Error{Code: protocol.CodeStale, Stamp: now.UnixMicro()})
		}))
		client := connect(t, Address{Endpoint: server.URL})
		for range 3 {
			if _, err := client.Heartbeat(t.Context(), protocol.HeartbeatRequest{}); err != nil {
				t.Errorf("skew %v: %v", skew, err)
			}
		}
		server.Close()
		if refused != 1 {
			t.Errorf("skew %v: %d refusals, want 1", skew, refused)
		}
	}
}

func TestFetch(t *testing.T) {
	calls := 0
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch calls++; {
		case calls == 1:
			w.WriteHeader(http.StatusServiceUnavailable)
		case r.URL.Path == "/prefix/clear":
			http.Redirect(w, r, "http://elsewhere.invalid/blob", http.StatusFound)
		case r.URL.Path == "/prefix/blob":
			fmt.Fprint(w, "content")
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	client := connect(t, Address{Endpoint: server.URL + "/prefix"})
	client.other.Proxy = func(*http.Request) (*url.URL, error) { return nil, refuse("the request left the test's server") }
	for _, c := range []struct {
		url, content string
		limit        int64
		want         string
	}{
		{"/blob", "content", 7, "content"},
		{"/blob", "content", 6, "larger than the limit"},
		{"/blob", "other", 7, "does not match"},
		{"/missing?signature=secret", "", 7, "404"},
		{"/clear", "", 7, "plain HTTP"},
		{"http://elsewhere.invalid/blob?signature=secret", "", 7, "plain HTTP"},
	} {
		file, _ := os.Create(filepath.Join(t.TempDir(), "blob"))
		err := client.Fetch(t.Context(), protocol.Download{URL: c.url, SHA256: hex([]byte(c.content))}, c.limit, file, io.Discard)
		got, _ := io.ReadAll(file)
		file.Close()
		if err != nil {
			got = []byte(err.Error())
		}
		if !strings.Contains(string(got), c.want) || strings.Contains(string(got), "secret") {
			t.Errorf("%s: %s, want %q", c.url, got, c.want)
		}
	}
}
