package serve

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/renameio/v2"

	"muster/shared/records"
)

const (
	caCertFile = "ca.pem"     // the certificate alone, for clients
	caKeyFile  = "ca-key.pem" // the certificate and its key
)

// backdate lets a host whose clock is far off connect, and so learn the right time.
const backdate = 365 * 24 * time.Hour

// ownCertificate makes a certificate for the names, signed by the data folder's CA,
// and returns it with the CA's fingerprint. Its key lives only in memory.
func ownCertificate(dir string, names []string) (tls.Certificate, string, error) {
	ca, err := loadCA(filepath.Join(dir, caKeyFile))
	if err != nil {
		return tls.Certificate{}, "", err
	}
	public := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: ca.Leaf.Raw})
	if err := renameio.WriteFile(filepath.Join(dir, caCertFile), public, 0o644); err != nil {
		return tls.Certificate{}, "", err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "Muster"}, NotBefore: ca.Leaf.NotBefore, NotAfter: ca.Leaf.NotAfter,
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if ip := net.ParseIP(name); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, name)
		}
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, "", err
	}
	der, err := x509.CreateCertificate(rand.Reader, template, ca.Leaf, key.Public(), ca.PrivateKey)
	if err != nil {
		return tls.Certificate{}, "", err
	}
	leaf, err := x509.ParseCertificate(der)
	return tls.Certificate{Certificate: [][]byte{der, ca.Leaf.Raw}, PrivateKey: key, Leaf: leaf}, records.Digest(ca.Leaf.Raw), err
}

// loadCA reads the CA, which it makes the first time.
func loadCA(path string) (tls.Certificate, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if text, err = newCA(); err == nil {
			err = renameio.WriteFile(path, text, 0o600)
		}
	}
	if err != nil {
		return tls.Certificate{}, err
	}
	ca, err := tls.X509KeyPair(text, text)
	if err != nil {
		return ca, fmt.Errorf("%s is damaged (%w); restore it, or remove it and give each host the new CA with `muster-agent move`", path, err)
	}
	return ca, nil
}

func newCA() ([]byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "Muster CA"}, NotBefore: now().Add(-backdate), NotAfter: now().AddDate(30, 0, 0),
		IsCA: true, BasicConstraintsValid: true, MaxPathLenZero: true, KeyUsage: x509.KeyUsageCertSign,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	return slices.Concat(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})), err
}
