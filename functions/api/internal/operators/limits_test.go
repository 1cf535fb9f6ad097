package operators_test

import (
	"crypto/ed25519"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"muster/functions/api"
	"muster/shared/local"
	"muster/shared/machine"
	"muster/shared/operator"
	"muster/shared/protocol"
	"muster/test/plane"
)

func numbered[T any](n int, item func(name string) T) (items []T) {
	for i := range n {
		items = append(items, item(fmt.Sprint("n", i)))
	}
	return items
}

func sizedJSON(bytes int) string { return `{"a":"` + strings.Repeat("x", bytes-8) + `"}` }

// applying makes a row of the table from a change to the stack's definition.
func applying(change func(r *operator.ApplyStackRequest, n int)) func(*plane.World, int) api.Response {
	return func(w *plane.World, n int) api.Response {
		request := w.Definition()
		change(&request, n)
		return w.Call("ApplyStack", request)
	}
}

// uploading makes a row from a host's request, in the middle of a run.
func uploading(kind protocol.UploadKind, offset int64) func(*plane.World, int) api.Response {
	return func(w *plane.World, n int) api.Response {
		a := w.Joined(fmt.Sprint("h", n))
		id := a.Next().CommandID
		plane.Decoded[protocol.Run](w, a.Post(protocol.PathStart, protocol.StartRequest{CommandID: id}))
		return a.Post(protocol.PathUpload, protocol.UploadRequest{CommandID: id, Kind: kind, Offset: offset, Size: int64(n) - offset, SHA256: strings.Repeat("a", 64)})
	}
}

// repeating makes a row from a request that adds one thing each time. The table asks for the limit, and then for one more.
func repeating(add func(w *plane.World, name string) api.Response) func(*plane.World, int) api.Response {
	made := 0
	return func(w *plane.World, n int) (r api.Response) {
		for ; made < n; made++ {
			r = add(w, fmt.Sprint("n", made))
		}
		return r
	}
}

// These are the rows of docs/limits.md that the api decides.
func TestEachLimitIsReachedAndNotPassed(t *testing.T) {
	spec := machine.Spec{AMI: "ami-0abc", InstanceType: "t3.small"}
	instance := func(change func(*machine.Spec, int)) func(*plane.World, int) api.Response {
		return func(w *plane.World, n int) api.Response {
			changed := spec
			change(&changed, n)
			request := w.Declaring(1, changed)
			request.DryRun = true
			return w.Call("ApplyStack", request)
		}
	}
	tags := func(n, size int) map[string]string {
		all := map[string]string{}
		for i := range n {
			all[fmt.Sprintf("%0*d", min(size, 127), i)] = strings.Repeat("v", size)
		}
		return all
	}
	var waiter *plane.Agent
	var deployed *plane.Shop
	for name, c := range map[string]struct {
		limit   int
		refusal string
		try     func(w *plane.World, n int) api.Response
	}{
		"an operator's request": {4 << 20, "limit of 4 MiB; move", func(w *plane.World, n int) api.Response {
			return w.API.Serve(w.T.Context(), api.Request{Method: http.MethodPost, Path: "/v1/DescribeStacks", Body: []byte("{}" + strings.Repeat(" ", n-2)), Caller: "op"})
		}},
		"an agent's request": {256 << 10, "limit of 256 KiB; send", func(w *plane.World, n int) api.Response {
			return w.Joined(fmt.Sprint("h", n)).Post(protocol.PathHeartbeat, json.RawMessage(sizedJSON(n)))
		}},
		"custom JSON": {128 << 10, "has 129 KiB; the limit is 128 KiB, so move", applying(func(r *operator.ApplyStackRequest, n int) { r.CustomJson = sizedJSON(n) })},
		"all custom JSON": {1 << 20, "1025 KiB of custom JSON; the limit is 1024 KiB, so move", applying(func(r *operator.ApplyStackRequest, n int) {
			r.Layers = numbered(8, func(name string) operator.LayerSpec {
				return operator.LayerSpec{Shortname: name, CustomJson: new(sizedJSON(120 << 10))}
			})
			r.CustomJson = sizedJSON(n - 8*120<<10)
		})},
		"custom JSON's depth": {64, "limit of 64 deep; flatten", applying(func(r *operator.ApplyStackRequest, n int) {
			r.CustomJson = `{"a":` + strings.Repeat("[", n-1) + strings.Repeat("]", n-1) + "}"
		})},
		"layers": {40, "the limit is 40, so split", applying(func(r *operator.ApplyStackRequest, n int) {
			r.Layers = numbered(n, func(name string) operator.LayerSpec {
				return operator.LayerSpec{Shortname: name, CustomJson: new(`{"a":1}`)}
			})
		})},
		"recipes": {200, "the limit is 200, so gather", applying(func(r *operator.ApplyStackRequest, n int) {
			r.Layers[0].CustomRecipes.Setup = slices.Repeat([]string{"shop::web"}, n)
		})},
		"the layers' lists, in KiB of names": {255, "the limit is 256 KiB, so gather", applying(func(r *operator.ApplyStackRequest, n int) {
			r.Layers[0].Packages = numbered(n*8, func(name string) string { return name + strings.Repeat("x", 125-len(name)) })
		})},
		"target groups": {10, "the limit is 10, so split", applying(func(r *operator.ApplyStackRequest, n int) {
			r.Layers[0].TargetGroupArns = numbered(n, func(name string) string {
				return "arn:aws:elasticloadbalancing:us-east-1:123456789012:targetgroup/" + name + "/0123456789abcdef"
			})
		})},
		"apps": {40, "the limit is 40, so split", applying(func(r *operator.ApplyStackRequest, n int) {
			r.Apps = numbered(n, func(name string) operator.DeclaredApp { return operator.DeclaredApp{Shortname: name} })
		})},
		"an app's environment": {20 << 10, "maximum is 20KB", applying(func(r *operator.ApplyStackRequest, n int) {
			r.Apps = []operator.DeclaredApp{{Shortname: "a", AppSpec: operator.AppSpec{Environment: []operator.EnvironmentVariable{{Key: "A", Value: strings.Repeat("x", n-1)}}}}}
		})},
		"an app, in KiB of attributes": {63, "the limit is 64 KiB, so move", applying(func(r *operator.ApplyStackRequest, n int) {
			r.Apps = []operator.DeclaredApp{{Shortname: "a", AppSpec: operator.AppSpec{Attributes: map[string]string{"DocumentRoot": strings.Repeat("x", n<<10)}}}}
		})},
		"declared instances": {1000, "limit of 1000 instances; split", func(w *plane.World, n int) api.Response {
			request := w.Declaring(n, spec)
			request.DryRun = true
			return w.Call("ApplyStack", request)
		}},
		"user data":  {14 << 10, "move the work into a recipe", instance(func(s *machine.Spec, n int) { s.UserData = strings.Repeat("x", n) })},
		"EC2's tags": {46, "past the 46", instance(func(s *machine.Spec, n int) { s.Tags = tags(n, 2) })},
		"an ec2 block, in KiB of security groups": {47, "the limit is 48 KiB, so shorten", instance(func(s *machine.Spec, n int) {
			s.SecurityGroupIDs = numbered(n*32, func(name string) string { return "sg-" + name[1:] + strings.Repeat("a", 27-len(name)) })
		})},
		"apps deleted at once": {8, "delete at most 8", func(w *plane.World, n int) api.Response {
			w.Joined(fmt.Sprint("h", n)).Work().Assign("web").Work()
			with, without := w.Definition(), w.Definition()
			with.Apps = numbered(n, func(name string) operator.DeclaredApp { return operator.DeclaredApp{Shortname: name} })
			with.Layers[0].CustomRecipes.Undeploy, without.Layers[0].CustomRecipes.Undeploy = []string{"shop::web"}, []string{"shop::web"}
			plane.Ask[operator.ApplyStackResult](w, "ApplyStack", with)
			return w.Call("ApplyStack", without)
		}},
		"an app's waiting deployments": {20, "20 deployments waiting; try again", repeating(func(w *plane.World, _ string) api.Response {
			if deployed == nil {
				deployed = plane.AddShop(w)
				deployed.AddHost()
			}
			return w.Call("CreateDeployment", deployed.Request("deploy", "a", operator.Rolling{}))
		})},
		"a cookbook archive": {256 << 20, "the limit is 256 MiB, so fetch", func(w *plane.World, n int) api.Response {
			return w.Call("CreateCookbooksUpload", operator.CreateCookbooksUploadRequest{Sha256: strings.Repeat("a", 64), Size: int64(n)})
		}},
		"a log's chunk": {1 << 20, "only 1048576 are allowed", uploading(protocol.UploadLog, 0)},
		"a log":         {64 << 20, "only 5 are allowed", uploading(protocol.UploadLog, 64<<20-5)},
		"a report":      {8 << 20, "only 8388608 are allowed", uploading(protocol.UploadReport, 0)},
		"a node":        {8 << 20, "only 8388608 are allowed", uploading(protocol.UploadNode, 0)},
		"a token's uses": {100_000, "give from 1 to 100000", func(w *plane.World, n int) api.Response {
			return w.Call("CreateJoinToken", operator.CreateJoinTokenRequest{StackId: w.StackID, Uses: n})
		}},
		"a token's life": {365 * 24 * 3600, "to 365 days", func(w *plane.World, n int) api.Response {
			return w.Call("CreateJoinToken", operator.CreateJoinTokenRequest{StackId: w.StackID, ValidForSeconds: n})
		}},
		"waiting commands": {20, "20 commands waiting; try again", repeating(func(w *plane.World, _ string) api.Response {
			if waiter == nil {
				waiter = w.Joined("a").Work().Assign("web").Work()
				w.Minute()
				waiter.Work()
			}
			w.Settle()
			return w.Call("CreateDeployment", operator.CreateDeploymentRequest{
				StackId: w.StackID, InstanceIds: []string{waiter.Sig.InstanceID},
				Command: operator.DeploymentCommand{Name: "execute_recipes", Args: map[string][]string{"recipes": {"shop::web"}}},
			})
		})},
		"databases": {20, "limit of 20 databases; deregister", repeating(func(w *plane.World, name string) api.Response {
			return w.Call("RegisterRdsDbInstance", map[string]string{
				"StackId": w.StackID, "RdsDbInstanceArn": "arn:aws:rds:us-east-1:123456789012:db:" + name, "DbUser": "u", "DbPassword": "password", "Address": "db.example.com", "Engine": "mysql",
			})
		})},
		"a stack's users": {250, "250 users, which is the limit; revoke", repeating(func(w *plane.World, name string) api.Response { return w.Permit(w.StackID, name) })},
		"a user's stacks": {90, "90 stacks, which is the limit; revoke", repeating(func(w *plane.World, name string) api.Response {
			return w.Permit(plane.Ask[operator.ApplyStackResult](w, "ApplyStack", operator.ApplyStackRequest{Name: name}).StackId, "ann")
		})},
		"a user's keys": {8 << 10, "give at most 8192", func(w *plane.World, n int) api.Response {
			key, err := ssh.NewPublicKey(make(ed25519.PublicKey, ed25519.PublicKeySize))
			w.Must(err)
			line := strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key))) + " "
			return w.Call("CreateUserProfile", map[string]string{"IamUserArn": fmt.Sprint("arn:aws:iam::123456789012:user/u", n), "SshPublicKey": line + strings.Repeat("c", n-len(line))})
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := plane.NewWorld(t)
			secrets, err := local.OpenSecrets(t.TempDir() + "/key")
			w.Must(err)
			w.API.Secrets = secrets
			plane.Decoded[json.RawMessage](w, c.try(w, c.limit))
			w.Refused(c.try(w, c.limit+1), c.refusal)
		})
	}
}

func TestJSONPastTheParsersOwnDepthNamesOurLimit(t *testing.T) {
	w := plane.NewWorld(t)
	w.Refused(applying(func(r *operator.ApplyStackRequest, n int) { r.CustomJson = strings.Repeat("[", n) })(w, 100_000), "limit of 64 deep")
}

func TestADeploymentsSizeIsCheckedBeforeItsInstancesAreRead(t *testing.T) {
	w := plane.NewWorld(t)
	for n, want := range map[int]string{5000: "Unable to find instance", 5001: "the limit is 5000, so deploy layer by layer"} {
		ids := numbered(n, func(name string) string { return name })
		w.Refused(w.Call("CreateDeployment", operator.CreateDeploymentRequest{StackId: w.StackID, InstanceIds: ids, Command: operator.DeploymentCommand{Name: "configure"}}), want)
	}
}
