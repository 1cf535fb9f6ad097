//nolint:staticcheck // the SDK marks all of OpsWorks as deprecated
package clients

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	ow "github.com/aws/aws-sdk-go-v2/service/opsworks"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/testscript"

	"muster/shared/operator"
	"muster/test/e2e/harness"
)

// tour is one walk through the API with the SDK's client.
type tour struct {
	*ow.Client
	ts  *testscript.TestScript
	ctx context.Context
	// me is the caller's ARN, and archive the URL of the script's cookbooks.
	me, archive string
}

func TestTheGoSDKCallsEverySupportedOperation(t *testing.T) {
	params := harness.Params(t, harness.NewLocal, "testdata/sdk/every-operation-through-the-console.txtar")
	params.Cmds["tour"] = func(ts *testscript.TestScript, _ bool, args []string) {
		ctx := context.Background()
		keyIn := func(file string) credentials.StaticCredentialsProvider {
			profile, err := config.LoadSharedConfigProfile(ctx, "default", func(o *config.LoadSharedConfigOptions) {
				o.CredentialsFiles, o.ConfigFiles = []string{ts.MkAbs(file)}, []string{}
			})
			ts.Check(err)
			return credentials.StaticCredentialsProvider{Value: profile.Credentials}
		}
		files := httptest.NewServer(http.FileServer(http.Dir(ts.MkAbs("."))))
		defer files.Close()
		succeeded, serversKey := map[string]bool{}, keyIn("server/credentials")
		w := tour{ts: ts, ctx: ctx, me: "arn:aws:iam::000000000000:user/" + serversKey.Value.AccessKeyID, archive: files.URL + "/cookbooks.tar.gz"}
		w.Client = ow.New(ow.Options{
			Region: "us-east-1", BaseEndpoint: &args[0], Credentials: keyIn(args[1]), APIOptions: []func(*middleware.Stack) error{noting(succeeded)},
		})
		_, err := w.DescribeStacks(ctx, nil, func(o *ow.Options) { o.Credentials = serversKey })
		w.refused(err, operator.UnrecognizedClient)
		w.resend()
		w.all()
		for name, support := range operator.OpsWorksOperations {
			if support != operator.Refused && !succeeded[name] {
				t.Errorf("%s never succeeded", name)
			}
		}
	}
	testscript.Run(t, params)
}

// resend loses the reply to a call that succeeded, so that the SDK sends it again. A second stack of the name would be refused.
func (w tour) resend() {
	var sent int
	lossy := smithyhttp.ClientDoFunc(func(r *http.Request) (*http.Response, error) {
		reply, err := http.DefaultClient.Do(r)
		if sent++; sent == 1 && err == nil {
			reply.Body.Close()
			return nil, errors.New("connection reset by peer")
		}
		return reply, err
	})
	made, err := w.CreateStack(w.ctx, &ow.CreateStackInput{Name: new("twice"), Region: new("us-east-1"), ServiceRoleArn: new(role), DefaultInstanceProfileArn: new(profile)},
		func(o *ow.Options) {
			o.HTTPClient, o.Retryer = lossy, retry.AddWithMaxBackoffDelay(o.Retryer, time.Millisecond)
		})
	w.ts.Check(err)
	w.is("sends", sent > 1, true)
	must(w, w.DeleteStack, ow.DeleteStackInput{StackId: made.StackId})
}

func noting(succeeded map[string]bool) func(*middleware.Stack) error {
	return func(stack *middleware.Stack) error {
		return stack.Initialize.Add(middleware.InitializeMiddlewareFunc("note",
			func(ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler) (middleware.InitializeOutput, middleware.Metadata, error) {
				out, metadata, err := next.HandleInitialize(ctx, in)
				succeeded[stack.ID()] = succeeded[stack.ID()] || err == nil
				return out, metadata, err
			}), middleware.Before)
	}
}

// must makes a call that has to succeed.
func must[In, Out any](w tour, call func(context.Context, *In, ...func(*ow.Options)) (*Out, error), in In) *Out {
	out, err := call(w.ctx, &in)
	w.ts.Check(err)
	return out
}

// is compares values with what they should be, in pairs.
func (w tour) is(what string, pairs ...any) {
	for n := 0; n < len(pairs); n += 2 {
		if diff := cmp.Diff(pairs[n+1], pairs[n]); diff != "" {
			w.ts.Fatalf("%s, value %d (-want +got):\n%s", what, n/2+1, diff)
		}
	}
}

func (w tour) refused(err error, code string) {
	if refusal, ok := errors.AsType[smithy.APIError](err); !ok || refusal.ErrorCode() != code {
		w.ts.Fatalf("got %v, want %s", err, code)
	}
}

// await polls until read gives what is wanted.
func (w tour) await(want string, read func() string) {
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		if got := read(); got == want {
			return
		} else if time.Now().After(deadline) {
			w.ts.Fatalf("got %s, want %s", got, want)
		}
	}
}

func (w tour) reaches(instance *string, status string) {
	w.await(status, func() string {
		out, err := w.DescribeInstances(w.ctx, &ow.DescribeInstancesInput{InstanceIds: []string{*instance}})
		if err != nil {
			w.refused(err, operator.ResourceNotFoundException)
			return "gone"
		}
		return *out.Instances[0].Status
	})
}
