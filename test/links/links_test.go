// Package links holds what each program and each pure package may link, through any chain of imports.
// .golangci.yml has the rules about direct imports between folders.
package links

import (
	"bytes"
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

const (
	root     = "../.."
	sdk      = "github.com/aws/aws-sdk-go-v2"
	services = sdk + "/service/"
)

// A name in these lists stands for a package and all below it.
var (
	cdk = []string{"muster/infra", "github.com/aws/aws-cdk-go", "github.com/aws/constructs-go", "github.com/aws/jsii-runtime-go", "github.com/cdklabs"}
	// forTests is what no program links.
	forTests = []string{"muster/test", "muster/tools", "muster/shared/ports/contract", "testing"}
	// credentialChain has the services that the SDK's default credentials bring with them.
	credentialChain = []string{"signin", "sso", "ssooidc", "sts"}
)

type program struct {
	// ours is all that it may link of this module, besides its main package.
	ours []string
	// never is what it may not link, even if ours has it.
	never []string
	// services are exactly the AWS services whose clients it links.
	services []string
}

func lambda(handler string, services ...string) program {
	return program{
		ours:     []string{"muster/functions/" + handler, "muster/shared", "muster/events"},
		never:    append([]string{"muster/shared/local", "go.etcd.io/bbolt"}, cdk...),
		services: append(services, credentialChain...),
	}
}

var programs = map[string]program{
	"muster/cli/cmd/muster": {
		ours:     []string{"muster/cli", "muster/docs", "muster/events", "muster/functions", "muster/shared"},
		never:    append([]string{"muster/shared/aws", "github.com/aws/aws-lambda-go"}, cdk...),
		services: credentialChain,
	},
	"muster/agent/cmd/muster-agent": {
		ours:  []string{"muster/agent", "muster/shared/ordered", "muster/shared/protocol"},
		never: append([]string{"muster/agent/swarm", "github.com/aws/aws-lambda-go", "go.etcd.io/bbolt"}, cdk...),
	},
	"muster/infra/cmd/muster-infra": {
		ours: []string{
			"muster/infra", "muster/events", "muster/shared/installation", "muster/shared/machine", "muster/shared/operator",
			"muster/shared/pattern", "muster/shared/ports", "muster/shared/protocol",
		},
		never: []string{sdk},
	},
	"muster/functions/api/lambda":       lambda("api", "dynamodb", "ec2", "kms", "rds", "s3", "sqs", "ssm"),
	"muster/functions/compute/lambda":   lambda("compute", "dynamodb", "ec2", "elasticloadbalancingv2", "kms", "s3", "sqs"),
	"muster/functions/dispatch/lambda":  lambda("dispatch", "dynamodb", "sqs", "ssm"),
	"muster/functions/lifecycle/lambda": lambda("lifecycle", "dynamodb", "s3", "sqs"),
	"muster/functions/notify/lambda":    lambda("notify", "dynamodb", "kms", "sqs"),
	"muster/functions/relay/lambda":     lambda("relay", "eventbridge", "sqs"),
	"muster/functions/sweep/lambda":     lambda("sweep", "dynamodb", "s3", "sqs"),
}

// The pure packages get records and the time as arguments.
var pure = []string{
	"muster/functions/api/internal/definition", "muster/functions/api/internal/plan", "muster/shared/alerts", "muster/shared/chefrepo", "muster/shared/lifecycle", "muster/shared/machine",
}

type pkg struct {
	ImportPath, Dir  string
	GoFiles, Imports []string
}

// list runs go list once, for all the tests.
var list = sync.OnceValues(func() ([]byte, error) {
	// go test keeps a result until something that the test itself looked at has changed.
	for _, folder := range []string{"go.mod", "agent", "cli", "docs", "events", "functions", "infra", "shared"} {
		if err := filepath.Walk(filepath.Join(root, folder), func(_ string, _ fs.FileInfo, err error) error { return err }); err != nil {
			return nil, err
		}
	}
	args := slices.Concat([]string{"list", "-deps", "-json=ImportPath,Dir,GoFiles,Imports"}, slices.Collect(maps.Keys(programs)), pure)
	cmd := exec.Command("go", args...)
	var stderr bytes.Buffer
	cmd.Env, cmd.Stderr = append(cmd.Environ(), "GOOS=linux"), &stderr
	out, err := cmd.Output()
	if err != nil {
		return stderr.Bytes(), err
	}
	return out, nil
})

type graph map[string]pkg

func load(t *testing.T) graph {
	t.Helper()
	out, err := list()
	if err != nil {
		t.Fatalf("listing the packages: %v\n%s", err, out)
	}
	g := graph{}
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var p pkg
		if err := decoder.Decode(&p); err != nil {
			t.Fatal(err)
		}
		g[p.ImportPath] = p
	}
	return g
}

// reach returns each package that start links, with a shortest chain of imports that leads to it. It reports
// the forbidden ones, and does not look beyond them, so that one wrong import is one error.
func (g graph) reach(t *testing.T, start string, forbidden func(string) bool) map[string]string {
	t.Helper()
	chains := map[string]string{start: start}
	for queue := []string{start}; len(queue) > 0; queue = queue[1:] {
		for _, path := range g[queue[0]].Imports {
			if chains[path] != "" {
				continue
			}
			if chains[path] = chains[queue[0]] + " -> " + path; forbidden(path) {
				t.Errorf("%s may not link %s: %s", start, path, chains[path])
			} else {
				queue = append(queue, path)
			}
		}
	}
	return chains
}

func within(path string, trees ...string) bool {
	return slices.ContainsFunc(trees, func(tree string) bool { return path == tree || strings.HasPrefix(path, tree+"/") })
}

func TestProgramsLinkOnlyWhatTheyNeed(t *testing.T) {
	g := load(t)
	for main, p := range programs {
		linked := g.reach(t, main, func(path string) bool {
			if rest, ok := strings.CutPrefix(path, services); ok {
				service, _, _ := strings.Cut(rest, "/")
				return service != "internal" && !slices.Contains(p.services, service)
			}
			if within(path, "github.com/prometheus") {
				return main != "muster/cli/cmd/muster"
			}
			return within(path, p.never...) || within(path, forTests...) || within(path, "muster") && !within(path, p.ours...)
		})
		for _, service := range p.services {
			if linked[services+service] == "" {
				t.Errorf("%s no longer links the client of %s; take it off its list", main, service)
			}
		}
	}
}

func TestEveryLambdaHasARule(t *testing.T) {
	folders, err := filepath.Glob(root + "/functions/*/lambda")
	if err != nil || len(folders) == 0 {
		t.Fatalf("found no Lambda: %v", err)
	}
	for _, folder := range folders {
		if main := "muster" + strings.TrimPrefix(folder, root); programs[main].ours == nil {
			t.Errorf("add %s to programs", main)
		}
	}
}

func TestPurePackagesReachNoStoreNetworkOrClock(t *testing.T) {
	g := load(t)
	ours := map[string]bool{}
	for _, start := range pure {
		for path := range g.reach(t, start, func(path string) bool {
			return within(path, "muster/shared/ports", "muster/shared/records", "github.com/aws", "go.etcd.io/bbolt", "net/http", "os/exec")
		}) {
			if within(path, "muster") {
				ours[path] = true
			}
		}
	}
	for path := range ours {
		for _, name := range g[path].GoFiles {
			checkNoClock(t, filepath.Join(g[path].Dir, name))
		}
	}
}

func checkNoClock(t *testing.T, path string) {
	t.Helper()
	clocks := []string{"Now", "Since", "Until", "Sleep", "After", "AfterFunc", "NewTimer", "NewTicker", "Tick"}
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	for _, spec := range file.Imports {
		if spec.Path.Value == `"time"` && spec.Name != nil {
			t.Errorf("%s renames the package time, which hides its clocks from this test", path)
		}
	}
	for node := range ast.Preorder(file) {
		if use, ok := node.(*ast.SelectorExpr); ok && slices.Contains(clocks, use.Sel.Name) {
			if name, ok := use.X.(*ast.Ident); ok && name.Name == "time" {
				t.Errorf("%s: a pure package reaches time.%s; pass the time as an argument", files.Position(use.Pos()), use.Sel.Name)
			}
		}
	}
}
