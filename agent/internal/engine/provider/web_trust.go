package provider

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// hostBundles are where Debian and the RHEL family keep the authorities that they trust.
var hostBundles = []string{"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt"}

// trust is what a run's settings say about certificates. Its files add to the host's own authorities.
type trust struct {
	// Authorities are files or folders that a setting names, and that must exist.
	Authorities []string `json:"authorities"`
	// OptionalAuthorities are files or folders that may be missing.
	OptionalAuthorities []string `json:"optional_authorities"`
	Unverified          bool     `json:"unverified"`
	ClientCert          string   `json:"client_cert"`
	ClientKey           string   `json:"client_key"`
}

// config reads the files for each request, since a recipe may just have written them.
func (t trust) config() (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: t.Unverified}
	if t.ClientCert != "" || t.ClientKey != "" {
		pair, err := tls.LoadX509KeyPair(t.ClientCert, t.ClientKey)
		if err != nil {
			return nil, fmt.Errorf("reading ssl_client_cert and ssl_client_key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	var err error
	if config.RootCAs, err = x509.SystemCertPool(); err != nil {
		config.RootCAs = x509.NewCertPool()
	}
	for _, path := range t.Authorities {
		if err := addAuthorities(config.RootCAs, path); err != nil {
			return nil, fmt.Errorf("reading ssl_ca_file or ssl_ca_path: %w", err)
		}
	}
	// Go reads the host's bundle only once in a process.
	for _, path := range append(t.OptionalAuthorities, hostBundles...) {
		_ = addAuthorities(config.RootCAs, path)
	}
	return config, nil
}

func addAuthorities(pool *x509.CertPool, path string) error {
	entries, err := os.ReadDir(path)
	if err != nil {
		text, err := os.ReadFile(path)
		pool.AppendCertsFromPEM(text)
		return err
	}
	for _, entry := range entries {
		// OpenSSL's folders name each certificate by its hash and a number.
		if kind := filepath.Ext(entry.Name()); kind == ".crt" || kind == ".pem" || strings.TrimRight(kind, "0123456789") == "." {
			text, _ := os.ReadFile(filepath.Join(path, entry.Name()))
			pool.AppendCertsFromPEM(text)
		}
	}
	return nil
}

// namesOnlyCommonName tells whether Go refused a certificate that has no alternative names at all. OpenSSL then goes by
// the common name, and most certificates that people sign themselves rely on that.
func namesOnlyCommonName(err error) bool {
	var mismatch x509.HostnameError
	return errors.As(err, &mismatch) && hasNoAlternativeNames(mismatch.Certificate)
}

func hasNoAlternativeNames(c *x509.Certificate) bool { return len(c.DNSNames)+len(c.IPAddresses) == 0 }

// byCommonName returns a config that verifies as the given one does, but lets the common name stand in.
func byCommonName(strict *tls.Config, host string) *tls.Config {
	config := strict.Clone()
	config.InsecureSkipVerify = true // VerifyConnection does all of it
	config.VerifyConnection = func(state tls.ConnectionState) error {
		leaf, options := *state.PeerCertificates[0], x509.VerifyOptions{Roots: strict.RootCAs, Intermediates: x509.NewCertPool()}
		for _, issuer := range state.PeerCertificates[1:] {
			options.Intermediates.AddCert(issuer)
		}
		if _, err := leaf.Verify(options); err != nil {
			return err
		}
		if hasNoAlternativeNames(&leaf) {
			if leaf.Subject.CommonName == host { // an address too
				return nil
			}
			leaf.DNSNames = []string{leaf.Subject.CommonName}
		}
		return leaf.VerifyHostname(host)
	}
	return config
}
