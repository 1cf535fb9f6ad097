// Package importer makes a stack file from what OpsWorks' describe commands printed.
package importer

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"muster/shared/cookbooks"
	"muster/shared/layertype"
)

// Options say what to import.
type Options struct {
	// Stack is the name or ID of the stack, if the files have several.
	Stack string
	// Cookbooks, if any, take the place of the stack's sources.
	Cookbooks []string
}

type conversion struct {
	// variables are those that stand for secrets.
	variables []string
	Options
	saved   Saved
	stackID string
	// layers has short names by ID.
	layers map[string]string
	notes  []string
}

// Import returns the stack file, and notes on all that it could not carry over. It uses the Saved up.
func (s Saved) Import(o Options) (file []byte, notes []string, err error) {
	stack, err := s.choose(o.Stack)
	if err != nil {
		return nil, nil, err
	}
	c := &conversion{Options: o, saved: s, stackID: stack.text("StackId"), layers: map[string]string{}}
	root := c.stack(stack)
	root.set("layers", c.all("Layers", c.layer))
	root.set("apps", c.all("Apps", c.app))
	instances := c.all("Instances", c.instance)
	if root.set("instances", instances); len(instances.node.Content) > 0 {
		c.note("instances", "`muster apply` launches a NEW machine for each. To keep a machine that runs, delete its entry and register it instead")
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err = errors.Join(encoder.Encode(root.node), encoder.Close())
	return out.Bytes(), c.notes, err
}

func (s Saved) choose(wanted string) (item, error) {
	var names []string
	var found []item
	for _, stack := range s.lists["Stacks"] {
		if names = append(names, fmt.Sprintf("%q (%v)", fmt.Sprint(stack["Name"]), stack["StackId"])); wanted == "" || stack["Name"] == wanted || stack["StackId"] == wanted {
			found = append(found, stack)
		}
	}
	switch {
	case len(names) == 0:
		return nil, errors.New("the files have no stack; add the output of `aws opsworks describe-stacks`")
	case len(found) != 1:
		return nil, fmt.Errorf("name one stack with --stack, by its name or its ID; the files have %s", strings.Join(names, ", "))
	}
	return found[0], nil
}

func (c *conversion) note(about, format string, args ...any) {
	c.notes = append(c.notes, about+": "+fmt.Sprintf(format, args...))
}

func (c *conversion) noteLeft(about string, i item) {
	if names := i.left(); len(names) > 0 {
		c.note(about, "not carried over: %s", strings.Join(names, ", "))
	}
}

// all converts the stack's entries of one kind. One that gets no name is left out.
func (c *conversion) all(kind string, convert func(item) (name string, m mapping)) mapping {
	entries, given := c.saved.lists[kind]
	if !given {
		c.note(strings.ToLower(kind), "the files have none; if the stack had some, add the output of `aws opsworks describe-%s`", strings.ToLower(kind))
	}
	all := newMapping()
	for _, entry := range entries {
		if entry.text("StackId") == c.stackID {
			if name, m := convert(entry); name != "" {
				all.put(name, m.node)
			}
		}
	}
	return all
}

func (c *conversion) stack(s item) mapping {
	root := newMapping()
	root.set("stack", s.text("Name"))
	manager := s.at("ConfigurationManager")
	chef := manager.text("Version")
	if manager.drop("Name"); chef != "12" && chef != "11.10" {
		nearest := map[bool]string{true: "12", false: "11.10"}[chef == "" || strings.HasPrefix(chef, "12")]
		c.note("stack", "Chef %s is not a dialect that Muster has, so the file says %s", cmp.Or(chef, "of no version"), nearest)
		chef = nearest
	}
	root.set("chef", chef)
	switch sources := c.sources(s, chef); len(sources) {
	case 1:
		root.set("cookbooks", sources[0])
	default:
		root.set("cookbooks", sources)
	}
	c.customJSON(root, "stack", s)
	ec2 := newMapping()
	ec2.set("subnet-id", s.text("DefaultSubnetId"))
	ec2.set("key-name", s.text("DefaultSshKeyName"))
	c.profile(ec2, "stack", s.text("DefaultInstanceProfileArn"))
	root.set("ec2", ec2)
	s.drop("Arn CreatedAt Region VpcId ServiceRoleArn AgentVersion DefaultAvailabilityZone DefaultOs DefaultRootDeviceType")
	s.at("Attributes").drop("Color")
	if s["HostnameTheme"] == "Layer_Dependent" {
		s.drop("HostnameTheme")
	}
	c.noteLeft("stack", s)
	return root
}

func (c *conversion) sources(s item, chef string) (sources []string) {
	source, used := s.at("CustomCookbooksSource"), s.flag("UseCustomCookbooks")
	berkshelf := s.at("ChefConfiguration").flag("ManageBerkshelf")
	hasTypes := slices.ContainsFunc(c.saved.lists["Layers"], func(l item) bool {
		return l["StackId"] == c.stackID && l["Type"] != nil && l["Type"] != layertype.Custom
	})
	if chef == "11.10" && len(c.Cookbooks) == 0 && (used || hasTypes) {
		sources = append(sources, cookbooks.BuiltIn)
	}
	if s.drop("ChefConfiguration"); len(c.Cookbooks) > 0 || !used {
		if s.drop("CustomCookbooksSource"); hasTypes && sources == nil {
			c.note("cookbooks", "the layers' built-in recipes run only if AWS's cookbooks are listed first: %s", cookbooks.BuiltIn)
		}
		if used && berkshelf && !slices.ContainsFunc(c.Cookbooks, func(source string) bool { return strings.Contains(source, "Berksfile") }) {
			c.note("cookbooks", "the stack has ManageBerkshelf; unless these cookbooks include their dependencies, list the Berksfile before them")
		}
		return append(sources, c.Cookbooks...)
	}
	if berkshelf {
		sources = append(sources, "./Berksfile")
		c.note("cookbooks", "the stack has ManageBerkshelf, so ./Berksfile is listed; keep this file in a checkout of the cookbooks, or change that path")
	}
	kind, location, revision := source.text("Type"), cookbooks.WithoutCredentials(source.text("Url")), source.text("Revision")
	if private := source.text("Username") + source.text("Password") + source.text("SshKey"); kind == "git" {
		if private != "" {
			c.note("cookbooks", "the source's login is not carried over; `muster apply` fetches with your own git, so give that access to %s", location)
		}
		return append(sources, strings.TrimSuffix(location+"#"+revision, "#"))
	} else if kind == "archive" && private == "" {
		return append(sources, location)
	}
	c.note("cookbooks", "the %s source %s needs a login or a tool that a stack file has not; fetch it to ./cookbooks", kind, location)
	return append(sources, "./cookbooks")
}

func (c *conversion) customJSON(into mapping, about string, i item) {
	text := strings.TrimSpace(i.text("CustomJson"))
	if text == "" {
		return
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if node, err := jsonNode(decoder); err != nil || node.Kind != yaml.MappingNode || !json.Valid([]byte(text)) {
		c.note(about, "not carried over: CustomJson, which is not a JSON object")
	} else {
		into.set("json", mapping{node})
	}
}

func (c *conversion) profile(ec2 mapping, about, arn string) {
	if ec2.set("iam-instance-profile", arn[strings.LastIndex(arn, "/")+1:]); arn != "" {
		c.note(about, "the role of the instance profile %s must be among the installation's machine-roles, and have its HostPolicy", arn[strings.LastIndex(arn, "/")+1:])
	}
}

func (c *conversion) layer(l item) (string, mapping) {
	m, name := newMapping(), l.text("Shortname")
	about := "layer " + name
	c.layers[l.text("LayerId")] = name
	if title := l.text("Name"); title != name {
		m.set("name", title)
	}
	c.layerType(m, name, l)
	for _, event := range []string{"Setup", "Configure", "Deploy", "Undeploy", "Shutdown"} {
		m.set(strings.ToLower(event), l.at("CustomRecipes").texts(event))
	}
	c.customJSON(m, about, l)
	m.set("packages", l.texts("Packages"))
	c.layerVolumes(m, about, l)
	m.set("elastic-ip", l.flag("AutoAssignElasticIps"))
	m.set("install-updates-on-boot", l.flag("InstallUpdatesOnBoot"))
	m.set("heal", l.flag("EnableAutoHealing"))
	shutdown := l.at("LifecycleEventConfiguration").at("Shutdown")
	if seconds := take[json.Number](shutdown, "ExecutionTimeout"); !slices.Contains([]json.Number{"", "0", "120"}, seconds) {
		m.set("shutdown-timeout", seconds.String()+"s")
	}
	shutdown.drop("DelayUntilElbConnectionsDrained") // Muster always waits
	ec2 := newMapping()
	ec2.set("vpc-security-group-ids", l.texts("CustomSecurityGroupIds"))
	ec2.set("associate-public-ip-address", l.flag("AutoAssignPublicIps"))
	c.profile(ec2, about, l.text("CustomInstanceProfileArn"))
	m.set("ec2", ec2)
	l.drop("Arn CreatedAt DefaultRecipes DefaultSecurityGroupNames")
	c.noteLeft(about, l)
	return name, m
}
