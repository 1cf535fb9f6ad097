package stock

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"muster/cli/internal/accesskey"
	"muster/shared/operator"
)

type apiFunc func(operation, body, invocation string) (string, error)

func (f apiFunc) Forward(_ context.Context, operation string, body []byte, invocation string) ([]byte, error) {
	reply, err := f(operation, string(body), invocation)
	return []byte(reply), err
}

// attempt is a request before it is signed. tamper changes it afterwards.
type attempt struct {
	id, secret, service, url, target, body string
	age                                    time.Duration
	tamper                                 func(*http.Request)
}

func send(t *testing.T, api apiFunc, operation, body string, spoil func(*attempt)) (int, string) {
	t.Helper()
	a := attempt{"KEY", strings.Repeat("s", 40), "opsworks", "http://127.0.0.1:1/", targetPrefix + operation, body, 0, func(*http.Request) {}}
	file := filepath.Join(t.TempDir(), "credentials")
	if err := os.WriteFile(file, []byte("aws_access_key_id = KEY\naws_secret_access_key = "+a.secret), 0o600); err != nil {
		t.Fatal(err)
	}
	key, err := accesskey.Load(file)
	if err != nil {
		t.Fatal(err)
	}
	if spoil != nil {
		spoil(&a)
	}
	r := httptest.NewRequest(http.MethodPost, a.url, strings.NewReader(a.body))
	r.Header.Set(operator.InvocationHeader, "first")
	if a.target != "" {
		r.Header.Set(targetHeader, a.target)
	}
	credentials := aws.Credentials{AccessKeyID: a.id, SecretAccessKey: a.secret}
	if err := v4.NewSigner().SignHTTP(t.Context(), credentials, r, fmt.Sprintf("%x", sha256.Sum256([]byte(a.body))), a.service, "eu-west-1", time.Now().Add(-a.age)); err != nil {
		t.Fatal(err)
	}
	if a.tamper(r); !Takes(r) {
		t.Fatalf("%s is not taken", a.url)
	}
	w := httptest.NewRecorder()
	Door{API: api, Key: key, Now: time.Now}.ServeHTTP(w, r)
	return w.Code, w.Body.String()
}

func TestOnlyARequestThatIsRightlySignedReachesTheAPI(t *testing.T) {
	retarget := func(r *http.Request) { r.Header.Set(targetHeader, targetPrefix+"DeleteStack") }
	for name, c := range map[string]struct {
		want  string
		spoil func(*attempt)
	}{
		"as it is":        {"", nil},
		"without a slash": {"", func(a *attempt) { a.url = "http://127.0.0.1:1" }},
		"another key":     {operator.UnrecognizedClient, func(a *attempt) { a.id = "OTHER" }},
		"a wrong secret":  {operator.InvalidSignature, func(a *attempt) { a.secret += "x" }},
		"an old date":     {operator.InvalidSignature, func(a *attempt) { a.age = 6 * time.Minute }},
		"another service": {operator.InvalidSignature, func(a *attempt) { a.service = operator.SigningName }},
		"a changed body": {operator.InvalidSignature, func(a *attempt) {
			a.tamper = func(r *http.Request) { r.Body = io.NopCloser(strings.NewReader(`{"StackId":"b"}`)) }
		}},
		"a changed target":   {operator.InvalidSignature, func(a *attempt) { a.tamper = retarget }},
		"an unsigned target": {operator.InvalidSignature, func(a *attempt) { a.target, a.tamper = "", retarget }},
		"Muster's own":       {operator.UnknownOperationException, func(a *attempt) { a.target = targetPrefix + "CreateJoinToken" }},
		"too large":          {operator.ValidationException, func(a *attempt) { a.body += strings.Repeat(" ", maxBodyBytes) }},
	} {
		reached := ""
		status, reply := send(t, func(operation, body, invocation string) (string, error) {
			reached = operation + body + invocation
			return "{}", nil
		}, "StopStack", `{"StackId":"a"}`, c.spoil)
		if c.want == "" && (status != 200 || reached != `StopStack{"StackId":"a"}first`) || c.want != "" && (status != 400 || reached != "" || !strings.Contains(reply, c.want)) {
			t.Errorf("%s: got %d %s, and the API got %q", name, status, reply, reached)
		}
	}
}

func TestPagesAndLongListsOfIDsAreJoined(t *testing.T) {
	pages := map[string]string{
		`{"LayerId":"l"}`:                 `{"Instances":[1],"NextToken":"a"}`,
		`{"LayerId":"l","NextToken":"a"}`: `{"Instances":[],"NextToken":"b"}`,
		`{"LayerId":"l","NextToken":"b"}`: `{"Instances":[2,3]}`,

		`{"StackIds":[0,1,2,3,4,5,6,7,8,9]}`: `{"Stacks":[4]}`,
		`{"StackIds":[10]}`:                  `{"Stacks":[5]}`,

		`{}`: `{"Apps":[]}`,
	}
	for request, want := range map[string]string{
		`{"LayerId":"l"}`: `{"Instances":[1,2,3]}`, `{"StackIds":[0,1,2,3,4,5,6,7,8,9,10]}`: `{"Stacks":[4,5]}`, ``: `{"Apps":[]}`,
		`null`: `{"__type":"ValidationException","message":"the request is not a JSON object"}`,
	} {
		if _, got := send(t, func(_, body, _ string) (string, error) { return pages[body], nil }, "DescribeStacks", request, nil); got != want {
			t.Errorf("%s: got %s, want %s", request, got, want)
		}
	}
}

func TestRefusalsAre400AndFaults500(t *testing.T) {
	for want, err := range map[string]error{
		"400 ResourceNotFoundException": &operator.Error{Type: operator.ResourceNotFoundException},
		"400 ThrottlingException":       fmt.Errorf("passing: %w", &operator.Error{Type: operator.ThrottlingException}),
		"500 InternalFailure":           errors.New("lost the connection"),
	} {
		status, reply := send(t, func(_, _, _ string) (string, error) { return "", err }, "StopStack", "{}", nil)
		var refusal operator.Error
		if json.Unmarshal([]byte(reply), &refusal) != nil || fmt.Sprint(status, " ", refusal.Type) != want {
			t.Errorf("got %d %s, want %s", status, reply, want)
		}
	}
}

func TestTheDocumentedTableIsWhatTheDoorDoes(t *testing.T) {
	text, err := os.ReadFile("../../../docs/opsworks-api.md")
	if err != nil {
		t.Fatal(err)
	}
	seen := map[string]bool{}
	for _, row := range regexp.MustCompile("(?m)^\\| `(\\w+)` \\| (supported|empty|refused) \\|").FindAllStringSubmatch(string(text), -1) {
		seen[row[1]] = true
		_, reply := send(t, func(_, _, _ string) (string, error) { return `{"Parameters":{"from":"the API"}}`, nil }, row[1], "{}", nil)
		if want := map[string]string{"supported": "the API", "empty": ":[]}", "refused": "does not support " + row[1]}[row[2]]; !strings.Contains(reply, want) {
			t.Errorf("%s is documented as %s, but gives %s", row[1], row[2], reply)
		}
	}
	if len(seen) != 74 || len(operator.OpsWorksOperations) != 74 {
		t.Errorf("the docs have %d operations and the code %d; OpsWorks had 74", len(seen), len(operator.OpsWorksOperations))
	}
}
