package rig

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// Assembly is the CDK app's output.
type Assembly struct {
	template []byte
	// assets has each asset's folder, by the key under which the template expects it in S3.
	assets map[string]string
}

// synthesize runs the app that cdk.json names, with Lambdas for this machine, and leaves its output in dir.
func synthesize(dir string) (Assembly, error) {
	out, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "muster").Output()
	if err != nil {
		return Assembly{}, err
	}
	module := strings.TrimSpace(string(out))
	config := struct {
		App     string
		Context map[string]any
	}{Context: map[string]any{}}
	if err := readJSON(filepath.Join(module, "cdk.json"), &config); err != nil {
		return Assembly{}, err
	}
	need := exec.Command(filepath.Join(module, "tools", "need"), "node")
	need.Stderr = os.Stderr
	node, err := need.Output()
	if err != nil {
		return Assembly{}, fmt.Errorf("finding Node: %w", err)
	}
	config.Context["architecture"] = runtime.GOARCH
	app := exec.Command("sh", "-c", config.App)
	app.Dir = module
	app.Env = append(os.Environ(), "CDK_OUTDIR="+dir, "CDK_CONTEXT_JSON="+encode(config.Context), "AWS_EC2_METADATA_DISABLED=true",
		"PATH="+filepath.Dir(strings.TrimSpace(string(node)))+":"+os.Getenv("PATH"))
	if said, err := app.CombinedOutput(); err != nil {
		return Assembly{}, fmt.Errorf("%s: %w:\n%s", config.App, err, said)
	}
	return loadAssembly(dir)
}

// loadAssembly reads a cloud assembly that holds one stack.
func loadAssembly(dir string) (a Assembly, err error) {
	templates, _ := filepath.Glob(filepath.Join(dir, "*.template.json")) // the pattern is well formed
	if len(templates) != 1 {
		return a, fmt.Errorf("%s holds %d templates, and the rig deploys one", dir, len(templates))
	}
	var manifest struct {
		Files map[string]struct {
			Source       struct{ Path string }
			Destinations map[string]struct{ ObjectKey string }
		}
	}
	if err := readJSON(strings.TrimSuffix(templates[0], "template.json")+"assets.json", &manifest); err != nil {
		return a, err
	}
	a.assets = map[string]string{}
	for _, file := range manifest.Files {
		for _, destination := range file.Destinations {
			a.assets[destination.ObjectKey] = filepath.Join(dir, file.Source.Path)
		}
	}
	a.template, err = os.ReadFile(templates[0])
	return a, err
}

func readJSON(path string, into any) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, into); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
