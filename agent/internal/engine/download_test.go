package engine

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func webServer(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestRequestsAreRetriedOnlyWhileTheFailureMayPass(t *testing.T) {
	var count atomic.Int32
	url := webServer(t, func(w http.ResponseWriter, r *http.Request) {
		switch n := count.Add(1); {
		case r.URL.Path == "/gone":
			http.NotFound(w, r)
		case n == 1 || r.URL.Path == "/down":
			w.WriteHeader(http.StatusServiceUnavailable)
		case n == 2:
			panic(http.ErrAbortHandler)
		case n == 3:
			w.Header().Set("Content-Length", "100")
			fmt.Fprint(w, "half")
		case n == 4:
			<-r.Context().Done()
		default:
			fmt.Fprint(w, "whole")
		}
	})
	const settings = "Chef::Config[:http_retry_delay] = 0; Chef::Config[:rest_timeout] = 1; "
	f := newFixture(t, settings+"remote_file('OUT/a') { source '"+url+"'; show_progress true }")
	f.succeed()
	f.wantFile("out/a", "whole")
	f.wantLog("(4 of 5)")
	f.wantLog("Downloaded 100% of 5 bytes")
	for path, want := range map[string]int32{"/gone": 1, "/down": 3} {
		count.Store(0)
		f.recipe(settings + "Chef::Config[:http_retry_count] = 2; http_request('a') { url '" + url + path + "'; action :post }")
		if _, err := f.run(); err == nil || count.Load() != want {
			t.Errorf("%s was asked %d times, and gave %v", path, count.Load(), err)
		}
	}
}

// selfSigned serves "secret" over TLS at 127.0.0.1, with a certificate that has only a common name.
func selfSigned(t *testing.T, name string) (url, certificate string) {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		t.Fatal(err)
	}
	template := &x509.Certificate{Subject: pkix.Name{CommonName: name}, NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "secret") }))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private}}}
	server.StartTLS()
	t.Cleanup(server.Close)
	return server.URL, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}

func TestCertificatesAreVerifiedAsTheSettingsSay(t *testing.T) {
	for _, c := range []struct{ name, setting, failure string }{
		{"127.0.0.1", "", "trusted_certs_dir"},
		{"127.0.0.1", "Chef::Config[:trusted_certs_dir] = 'OUT/certs'", ""},
		{"127.0.0.1", "Chef::Config[:ssl_ca_path] = 'OUT/certs'", ""},
		{"127.0.0.1", "Chef::Config[:ssl_ca_file] = 'OUT/certs/own.crt'", ""},
		{"127.0.0.1", "Chef::Config[:ssl_ca_file] = 'OUT/absent'", "ssl_ca_file"},
		{"127.0.0.1", "ENV['SSL_CERT_FILE'] = 'OUT/certs/own.crt'", ""},
		{"other.test", "Chef::Config[:trusted_certs_dir] = 'OUT/certs'", "x509"},
		{"other.test", "Chef::Config[:ssl_verify_mode] = :verify_none", ""},
	} {
		url, certificate := selfSigned(t, c.name)
		f := newFixture(t, c.setting+"\nremote_file('OUT/a') { source '"+url+"' }")
		f.write("out/certs/own.crt", certificate)
		if _, err := f.run(); c.failure == "" {
			f.wantFile("out/a", "secret")
		} else if err == nil || !strings.Contains(err.Error(), c.failure) {
			t.Errorf("%+v gave %v", c, err)
		}
	}
}

func TestEncodingsAreUndoneExceptForACompressedFile(t *testing.T) {
	var zipped, wrapped, raw bytes.Buffer
	bare, _ := flate.NewWriter(&raw, flate.BestSpeed)
	for _, w := range []io.WriteCloser{gzip.NewWriter(&zipped), zlib.NewWriter(&wrapped), bare} {
		fmt.Fprint(w, "plain")
		w.Close()
	}
	url := webServer(t, func(w http.ResponseWriter, r *http.Request) {
		encoding, body := "gzip", &zipped
		if deflated := map[string]*bytes.Buffer{"/wrapped": &wrapped, "/raw": &raw}[r.URL.Path]; deflated != nil {
			encoding, body = "deflate", deflated
		}
		w.Header().Set("Content-Encoding", encoding)
		fmt.Fprint(w, body)
	})
	f := newFixture(t, `%w[zipped wrapped raw a.tgz].each { |name| remote_file("OUT/#{name[0]}") { source "`+url+`/#{name}?v=1" } }`)
	f.succeed()
	for name, want := range map[string]string{"z": "plain", "w": "plain", "r": "plain", "a": zipped.String()} {
		f.wantFile("out/"+name, want)
	}
}

func TestLooseURLsLoginsAndCookiesSurviveARedirect(t *testing.T) {
	url := webServer(t, func(w http.ResponseWriter, r *http.Request) {
		if rest, first := strings.CutPrefix(r.RequestURI, "/first"); first {
			w.Header().Set("Set-Cookie", "visit=1; Path=/second")
			http.Redirect(w, r, "http://"+r.Host+"/second"+rest, http.StatusFound)
			return
		}
		_, password, _ := r.BasicAuth()
		fmt.Fprint(w, r.RequestURI, " ", password, " ", r.Header.Get("Cookie"))
	})
	f := newFixture(t, "remote_file('OUT/a') { source '"+strings.Replace(url, "://", "://me:p^w@", 1)+"/first/a b%2F100%?q=é f'; headers 'Cookie' => 'own=1' }")
	f.succeed()
	f.wantFile("out/a", "/second/a%20b%2F100%25?q=%C3%A9%20f p^w own=1; visit=1")
}

func TestAProxyGetsItsUserAndPassword(t *testing.T) {
	url := webServer(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Header.Get("Proxy-Authorization")) })
	f := newFixture(t, `{ http_proxy: '`+url+`', http_proxy_user: 'me', http_proxy_pass: 'a@b', no_proxy: '' }.each { |name, value| Chef::Config[name] = value }
		remote_file('OUT/a') { source 'http://files.invalid/a' }`)
	f.succeed()
	f.wantFile("out/a", "Basic "+base64.StdEncoding.EncodeToString([]byte("me:a@b")))
}
