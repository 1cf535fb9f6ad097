package command

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"muster/cli/internal/phrase"
	"muster/cli/internal/progress"
	"muster/shared/operator"
	"muster/shared/protocol"
	"muster/shared/textfile"
)

// order is a deployment as the command line gives it.
type order struct {
	command       operator.DeploymentCommand
	hosts, layers []string
	customJSON    string
	comment       string
	whyRun        bool

	// The rest is for an app's deployment.
	app      operator.App
	revision string
	migrate  bool
	rolling  operator.Rolling
}

func (s *session) orderFlags(cmd *cobra.Command, o *order) {
	s.waitFlags(cmd)
	s.layerFlag(cmd, &o.layers, "run on the online hosts of these `layers`")
	cmd.Flags().StringVar(&o.customJSON, "custom-json", "", "a JSON `object` for this run only, or @FILE; it outranks the stack's and the layers'")
	cmd.Flags().StringVar(&o.comment, "comment", "", "a `note` to keep with the run")
}

func setup() *cobra.Command {
	s, o := &session{}, &order{command: operator.DeploymentCommand{Name: "setup"}}
	cmd := &cobra.Command{
		Use: "setup HOST...", Short: "Run Setup again, on hosts that are online or setup_failed",
		ValidArgsFunction: s.complete(s.hostNames),
		// Setup takes a host out of service, so it never defaults to all of them.
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args)+len(o.layers) == 0 {
				return misuse(cmd, "name a host, or a layer with --layer")
			}
			return nil
		},
	}
	s.orderFlags(cmd, o)
	return s.inStack(cmd, func(ctx context.Context, hosts []string) error {
		o.hosts = hosts
		return s.deploy(ctx, o)
	})
}

func configure() *cobra.Command {
	s, o := &session{}, &order{command: operator.DeploymentCommand{Name: "configure"}}
	cmd := &cobra.Command{Use: "configure [HOST...]", Short: "Run Configure, by default on every online host", ValidArgsFunction: s.complete(s.hostNames)}
	s.orderFlags(cmd, o)
	return s.inStack(cmd, func(ctx context.Context, hosts []string) error {
		o.hosts = hosts
		return s.deploy(ctx, o)
	})
}

func run() *cobra.Command {
	s, o := &session{}, &order{}
	cmd := &cobra.Command{
		Use: "run RECIPE...", Short: "Run recipes, by default on every online host", Args: takes("recipe", 1, many),
		Example: `  muster run shop::web --layer web --custom-json '{"shop": {"greeting": "Hello"}}' --wait`,
	}
	s.orderFlags(cmd, o)
	cmd.Flags().StringSliceVar(&o.hosts, "host", nil, "run on these `hosts`")
	cmd.Flags().BoolVarP(&o.whyRun, "why-run", "W", false, "show what would change on each host, with diffs, and change nothing; it implies --wait")
	cmd.PreRun = func(*cobra.Command, []string) { s.wait = s.wait || o.whyRun }
	s.completeFlag(cmd, "host", s.hostNames)
	return s.inStack(cmd, func(ctx context.Context, args []string) error {
		recipes := strings.Fields(strings.ReplaceAll(strings.Join(args, " "), ",", " "))
		o.command = operator.DeploymentCommand{Name: "execute_recipes", Args: map[string][]string{"recipes": recipes}}
		return s.deploy(ctx, o)
	})
}

func (s *session) deploymentRequest(ctx context.Context, o *order) (request operator.CreateDeploymentRequest, err error) {
	// A script's unset variable must not widen a run to the whole stack.
	if flags := s.cmd.Flags(); flags.Changed("host") && len(o.hosts) == 0 || flags.Changed("layer") && len(o.layers) == 0 {
		return request, misuse(s.cmd, "--host and --layer cannot be empty")
	}
	if len(o.hosts) > 0 && len(o.layers) > 0 {
		return request, misuse(s.cmd, "name hosts or layers, not both")
	}
	custom, jsonErr := customJSON(o.customJSON)
	hosts, hostsErr := s.findHosts(ctx, o.hosts, false)
	chosen, layersErr := s.findLayers(ctx, o.layers)
	return operator.CreateDeploymentRequest{
		StackId: s.stack.StackId, Command: o.command, InstanceIds: each(hosts, instanceID), LayerIds: each(chosen, layerID),
		Comment: o.comment, CustomJson: custom, WhyRun: o.whyRun,
	}, errors.Join(jsonErr, hostsErr, layersErr)
}

// maxSmallFileBytes bounds a file of JSON, keys or a passphrase. The server's own limits are lower, and it names them.
const maxSmallFileBytes = 1 << 20

func customJSON(text string) (string, error) {
	if text == "" {
		return "", nil
	}
	if path, isFile := strings.CutPrefix(text, "@"); isFile {
		var err error
		if text, err = textfile.Read(path, maxSmallFileBytes); err != nil {
			return "", fmt.Errorf("reading --custom-json: %w", err)
		}
	}
	if !utf8.ValidString(text) {
		return "", errors.New("--custom-json is not UTF-8 text")
	}
	var object map[string]json.RawMessage
	err := json.Unmarshal([]byte(text), &object)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return "", fmt.Errorf("--custom-json is not JSON: line %d: %w", 1+strings.Count(text[:syntax.Offset], "\n"), err)
	}
	if object == nil {
		return "", errors.New(`--custom-json must be an object, such as {"shop": {"port": 8080}}`)
	}
	return text, nil
}

// deployed is what a deployment's command prints as JSON.
type deployed struct {
	operator.Deployment
	Commands []operator.Command
	// Changes are by hostname.
	Changes map[string][]protocol.ChangedResource
}

func (s *session) deploy(ctx context.Context, o *order) error {
	request, err := s.deploymentRequest(ctx, o)
	if err != nil {
		return err
	}
	created, err := s.createDeployment(ctx, o, request)
	if err != nil {
		return err
	}
	if !s.wait {
		if s.json {
			return s.out.JSON(created)
		}
		s.out.Line("Sent %s as deployment %s; `muster logs HOST --follow` shows it run.", o.command.Name, created.DeploymentId)
		return nil
	}
	watcher := s.watcher()
	result := deployed{Changes: map[string][]protocol.ChangedResource{}}
	err = s.waiting(ctx, func(ctx context.Context) (err error) {
		result.Deployment, result.Commands, err = watcher.Deployment(ctx, created.DeploymentId)
		return err
	})
	for _, c := range result.Commands {
		if err != nil {
			break
		}
		switch changes, err := watcher.Changes(ctx, c); {
		case err != nil:
			s.errs.Line("%s: its changes cannot be listed: %s", c.Hostname, err)
		case len(changes) > 0:
			if result.Changes[c.Hostname] = changes; !s.json {
				progress.ShowChanges(s.out, c, changes)
			}
		}
	}
	var failed []string
	for _, c := range result.Commands {
		if c.Status == "failed" || c.Status == "skipped" && result.Halted == "" { // a halt has one reason for all
			watcher.Explain(ctx, c)
			failed = append(failed, c.Hostname)
		}
	}
	if err == nil && result.Status != "successful" {
		err = fmt.Errorf("%s did not succeed on %d of %s: %s", o.command.Name, len(failed), phrase.Count(len(result.InstanceIds), "host"), strings.Join(failed, ", "))
		err = afterFailure(err, result, o.app)
	} else if err == nil && result.Revision != "" && o.command.Name != "undeploy" {
		s.say.Line("%s runs %s on %s.", o.app.Shortname, shortRevision(result.Revision), phrase.Count(len(result.InstanceIds), "host"))
	}
	if s.json {
		result.Commands = append([]operator.Command{}, result.Commands...)
		return errors.Join(err, s.out.JSON(result))
	}
	return err
}
