package engine

import (
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
)

func TestRecipesReadFromServers(t *testing.T) {
	var attempts atomic.Int32
	routes := http.NewServeMux()
	routes.HandleFunc("/a/word", func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "word"+r.Header.Get("Extra")) })
	routes.Handle("/moved", http.RedirectHandler("/a/word", http.StatusFound))
	routes.HandleFunc("POST /echo", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", r.Header.Get("Content-Type"))
		_, _ = io.Copy(w, r.Body)
	})
	routes.HandleFunc("/flaky", func(w http.ResponseWriter, _ *http.Request) {
		if attempts.Add(1) < 3 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		fmt.Fprint(w, attempts.Load())
	})
	server, secure := httptest.NewServer(routes), httptest.NewTLSServer(routes)
	t.Cleanup(server.Close)
	t.Cleanup(secure.Close)
	wantValues(t, func(f *fixture) {
		f.JSON = fmt.Appendf(nil, `{"url": %q, "secure": %q}`, server.URL, secure.URL)
		f.write("out/certs/a.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})))
	}, map[string]string{
		`Chef::HTTP.new("#{node['url']}/a").get('/word', 'Extra' => '!')`:                                                            `"word!"`,
		`File.read(Chef::HTTP::Simple.new(node['url']).streaming_request('moved').path)`:                                             `"word"`,
		`Chef::HTTP::SimpleJSON.new(node['url']).post('echo', a: 1)`:                                                                 `{"a":1}`,
		`Chef::Config[:http_retry_delay] = 0; Chef::HTTP.new(node['url']).get('flaky')`:                                              `"3"`,
		`Chef::HTTP.new(node['url']).get('none') rescue $!.is_a?(Net::HTTPServerException)`:                                          `true`,
		`Chef::HTTP.new(node['secure']).get('moved') rescue $!.class`:                                                                `"OpenSSL::SSL::SSLError"`,
		`Chef::Config[:trusted_certs_dir] = 'OUT/certs'; Chef::HTTP.new(node['secure']).get('moved')`:                                `"word"`,
		`Chef::Config[:http_proxy] = node['url']; Chef::Config[:no_proxy] = ''; Chef::HTTP.new('http://shop.invalid').get('a/word')`: `"word"`,
		`Chef::Config[:http_proxy] = node['secure']; Chef::Config[:no_proxy] = '127.*'; Chef::HTTP.new(node['url']).get('a/word')`:   `"word"`,
		`open("#{node['url']}/a/word", 'Extra' => '?', &:read)`:                                                                      `"word?"`,
	})
}
