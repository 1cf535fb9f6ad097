package standin

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

const clockSkew = 15 * time.Minute

// Keys are the access keys that an account knows. The zero value knows none.
type Keys struct {
	known sync.Map // of identity, by key id
}

type identity struct {
	arn         string
	credentials aws.Credentials
}

// Caller is who signed a request, and for what.
type Caller struct {
	ARN, KeyID, Region, Service string
}

// Add makes a key belong to the principal with this ARN.
func (k *Keys) Add(arn string, credentials aws.Credentials) {
	k.known.Store(credentials.AccessKeyID, identity{arn, credentials})
}

var authorization = regexp.MustCompile(`^AWS4-HMAC-SHA256 Credential=([^, ]+), ?SignedHeaders=([^, ]+), ?Signature=([0-9a-f]+)$`)

// claim is what a request says about its signature, in its headers or in its query.
type claim struct {
	credential, headers, signature, date, token string
	presigned                                   bool
}

func claimOf(r *http.Request) (claim, error) {
	if m := authorization.FindStringSubmatch(r.Header.Get("Authorization")); m != nil {
		return claim{m[1], m[2], m[3], r.Header.Get("X-Amz-Date"), r.Header.Get("X-Amz-Security-Token"), false}, nil
	}
	if q := r.URL.Query(); q.Has("X-Amz-Signature") {
		return claim{q.Get("X-Amz-Credential"), q.Get("X-Amz-SignedHeaders"), q.Get("X-Amz-Signature"), q.Get("X-Amz-Date"), q.Get("X-Amz-Security-Token"), true}, nil
	}
	return claim{}, errors.New("the request is not signed")
}

// Verify checks the SigV4 signature of a request or a presigned URL, by signing it again.
func (k *Keys) Verify(r *http.Request, body []byte) (Caller, error) {
	c, err := claimOf(r)
	if err != nil {
		return Caller{}, err
	}
	scope := strings.Split(c.credential, "/")
	signed, err := time.Parse("20060102T150405Z", c.date)
	if len(scope) != 5 || err != nil {
		return Caller{}, errors.New("the signature's scope or date is malformed")
	}
	found, _ := k.known.Load(scope[0])
	who, ok := found.(identity)
	if !ok || who.credentials.SessionToken != c.token {
		return Caller{}, fmt.Errorf("the key %s or its security token is invalid", scope[0])
	}
	caller := Caller{ARN: who.arn, KeyID: scope[0], Region: scope[2], Service: scope[3]}
	life := clockSkew
	if seconds, err := strconv.Atoi(r.URL.Query().Get("X-Amz-Expires")); err == nil && caller.Service == "s3" {
		life = time.Duration(seconds) * time.Second // only S3 heeds it
	}
	if age := time.Since(signed); age > life || age < -clockSkew {
		return Caller{}, errors.New("the signature has expired, or is not yet current")
	}
	want, err := c.sign(r, body, who.credentials, caller, signed)
	if err == nil && want != c.signature {
		err = errors.New("the signature does not match")
	}
	return caller, err
}

func (c claim) sign(r *http.Request, body []byte, key aws.Credentials, caller Caller, at time.Time) (string, error) {
	target := *r.URL
	target.Scheme, target.Host = "http", r.Host
	again := &http.Request{Method: r.Method, URL: &target, Host: r.Host, Header: http.Header{}}
	for name := range strings.SplitSeq(c.headers, ";") {
		if name == "content-length" {
			again.ContentLength = r.ContentLength
		} else if name != "host" {
			again.Header[http.CanonicalHeaderKey(name)] = r.Header.Values(name)
		}
	}
	sum := sha256.Sum256(body)
	payload := hex.EncodeToString(sum[:])
	if caller.Service == "s3" {
		payload = cmp.Or(r.Header.Get("X-Amz-Content-Sha256"), "UNSIGNED-PAYLOAD")
	}
	signer := v4.NewSigner(func(o *v4.SignerOptions) {
		o.DisableURIPathEscaping, o.DisableHeaderHoisting = caller.Service == "s3", true
	})
	if !c.presigned {
		err := signer.SignHTTP(r.Context(), key, again, payload, caller.Service, caller.Region, at)
		_, signature, _ := strings.Cut(again.Header.Get("Authorization"), "Signature=")
		return signature, err
	}
	query := target.Query()
	query.Del("X-Amz-Signature")
	target.RawQuery = query.Encode()
	address, _, err := signer.PresignHTTP(r.Context(), key, again, payload, caller.Service, caller.Region, at)
	if err != nil {
		return "", err
	}
	parsed, err := url.Parse(address)
	if err != nil {
		return "", err
	}
	return parsed.Query().Get("X-Amz-Signature"), nil
}
