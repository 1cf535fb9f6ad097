package serve

import (
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"testing"
)

func TestTLSServesBothProtocolsWhileAnotherCallerIsSilent(t *testing.T) {
	certificate, _, err := ownCertificate(t.TempDir(), []string{"127.0.0.1"})
	if err != nil {
		t.Fatal(err)
	}
	plain, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := &http.Server{Handler: http.NotFoundHandler()}
	defer server.Close()
	go func() { _ = server.Serve(listenTLS(plain, &tls.Config{Certificates: []tls.Certificate{certificate}})) }()
	silent, err := net.Dial("tcp", plain.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()

	roots := x509.NewCertPool()
	roots.AddCert(certificate.Leaf)
	for _, c := range []struct {
		scheme           string
		protocol, status int
	}{{"https", 2, http.StatusNotFound}, {"https", 1, http.StatusNotFound}, {"http", 1, http.StatusBadRequest}} {
		client := http.Client{Transport: &http.Transport{ForceAttemptHTTP2: c.protocol == 2, TLSClientConfig: &tls.Config{RootCAs: roots}}}
		reply, err := client.Get(c.scheme + "://" + plain.Addr().String())
		if err != nil {
			t.Fatalf("%+v: %v", c, err)
		}
		if reply.Body.Close(); reply.ProtoMajor != c.protocol || reply.StatusCode != c.status {
			t.Errorf("%+v: got %s %s", c, reply.Proto, reply.Status)
		}
	}
}
