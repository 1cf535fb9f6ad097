package serve

import (
	"crypto/x509"
	"net"
	"testing"
)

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
