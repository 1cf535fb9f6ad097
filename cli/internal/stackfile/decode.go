package stackfile

import (
	"regexp"
	"strings"

	"muster/cli/internal/secretstore"
	"muster/shared/chefrepo"
	"muster/shared/operator"
	"muster/shared/protocol"
)

type decoder struct {
	*problems
	request operator.ApplyStackRequest
	// cookbooks is the entry of that key, if the file has one.
	cookbooks *entry
	// runLists has the entries of all the layers' lists.
	runLists []*node
	repo     repoBlock
	declared []declared
	// migrateOn has the layers that apps name for their migrations.
	migrateOn []*node
	// secretFiles are those that secrets were read from, and publicFiles those that other values were.
	secretFiles, publicFiles []string
	// secretTexts is true for the secrets that stand in the file itself.
	secretTexts map[*node]bool
	// unread has the secrets that were unavailable.
	unread []Fault
	// readAWS is nil if AWS is not to be called.
	readAWS func(service secretstore.Service, id, profile string) (string, error)
	// defaults are the layers' ec2 blocks by short name, and the stack's under "".
	defaults map[string]block
	// mistyped are values of ec2 blocks that could not be read, of which one fault is enough.
	mistyped []*node
}

func (d *decoder) decode(root *node) {
	req := &d.request
	d.defaults, d.secretTexts = map[string]block{}, map[*node]bool{}
	req.ConfigurationManager = &operator.ConfigurationManager{Name: "Chef", Version: "12"}
	d.fields(entry{"the stack file", root.line, root}, []field{
		{"stack", func(e entry) { req.Name = d.text(e) }},
		{"chef", d.chef},
		{"agent", func(e entry) { req.AgentVersion = d.text(e) }},
		{"cookbooks", func(e entry) { d.cookbooks = &e }},
		{"chef-repo", d.chefRepo},
		{"json", func(e entry) { req.CustomJson = d.customJSON(e) }},
		{"secrets", d.secrets},
		{"settings", d.settings},
		{"notify", d.notify},
		{"core", d.core},
		{"ec2", func(e entry) { d.defaults[""] = d.ec2(e) }},
		{"layers", d.layers},
		{"apps", d.apps},
		{"instances", d.instances},
	})
	d.resolveInstances()
	d.checkMigrateOn()
	if root.find("stack") < 0 && (root.kind == mapping || root.kind == null) {
		d.add(root.line, "the stack has no name; add a line such as `stack: shop`")
	}
}

func (d *decoder) chef(e entry) {
	switch version := strings.TrimSpace(e.value.text); version {
	case "12", "12.0":
	case "11.10", "18":
		d.request.ConfigurationManager.Version = version
	case "11.1":
		d.add(e.line, `chef must be 18, 12 or 11.10, but it is 11.1; if a tool dropped the zero, write "11.10" in quotes`)
	default:
		d.add(e.line, "chef must be 18, 12 or 11.10, but it is %s", e.value.describe())
	}
}

const maxAuditSeconds = 7 * 24 * 60 * 60

func (d *decoder) settings(e entry) {
	s := &d.request.Settings
	d.fields(e, []field{
		{"heartbeat", d.seconds(&s.HeartbeatSeconds)},
		{"silence-timeout", d.seconds(&s.SilenceTimeoutSeconds)},
		{"answer-timeout", d.seconds(&s.AnswerTimeoutSeconds)},
		{"run-timeout", d.seconds(&s.RunTimeoutSeconds)},
		{"boot-timeout", d.seconds(&s.BootTimeoutSeconds)},
		{"retention", d.seconds(&s.RetentionSeconds)},
		{"configure-wait", d.seconds(&s.ConfigureWaitSeconds)},
		{"configure-by", func(e entry) {
			if s.ConfigureBy = e.value.text; s.ConfigureBy != "doorbell" && s.ConfigureBy != "heartbeat" {
				d.add(e.line, "configure-by must be doorbell or heartbeat, but it is %s", e.value.describe())
			}
		}},
		{"audit", func(e entry) {
			if d.seconds(&s.AuditSeconds)(e); s.AuditSeconds > maxAuditSeconds {
				d.add(e.line, "audit must be at most 7d, but it is %s", e.value.describe())
			}
		}},
		{"enforce", func(e entry) { s.Enforce = new(d.flag(e)) }},
		{"catch-up", func(e entry) { s.CatchUp = new(d.flag(e)) }},
	})
}

func (d *decoder) core(e entry) {
	steps := map[string]bool{}
	var fields []field
	for _, step := range protocol.CoreSteps() {
		fields = append(fields, field{step.Name, func(e entry) { steps[step.Name] = d.flag(e) }})
	}
	switch {
	case e.value.text == "opsworks":
		for _, step := range fields {
			steps[step.key] = true
		}
	case e.value.kind == scalar || e.value.kind == list:
		d.add(e.line, "core must be opsworks or a mapping such as {motd: false}, but it is %s", e.value.describe())
	default:
		d.fields(e, fields)
	}
	if len(steps) > 0 {
		d.request.Settings.Core = steps
	}
}

var shortname = regexp.MustCompile(`^\w[\w.-]{0,199}$`)

func (d *decoder) layers(e entry) {
	for _, layer := range d.entries(e) {
		if !shortname.MatchString(layer.key) {
			d.add(layer.line, "%.80q cannot be a layer's short name; use letters, digits and _ . -, not starting with . or -", layer.key)
		}
		d.request.Layers = append(d.request.Layers, d.layer(layer))
	}
}

func (d *decoder) layer(e entry) operator.LayerSpec {
	recipes := &operator.Recipes{}
	spec := operator.LayerSpec{Shortname: e.key, CustomRecipes: recipes}
	e.key = "the layer " + e.key
	var attributes *entry
	d.fields(e, []field{
		{"name", func(e entry) { spec.Name = d.text(e) }},
		{"type", func(e entry) { spec.Type = d.layerType(e) }},
		{"attributes", func(e entry) { attributes = &e }},
		{"setup", d.runList(&recipes.Setup)},
		{"configure", d.runList(&recipes.Configure)},
		{"deploy", d.runList(&recipes.Deploy)},
		{"undeploy", d.runList(&recipes.Undeploy)},
		{"shutdown", d.runList(&recipes.Shutdown)},
		{"json", func(e entry) {
			if custom := d.customJSON(e); custom != "" {
				spec.CustomJson = &custom
			}
		}},
		{"packages", func(e entry) {
			for _, name := range d.names(e) {
				spec.Packages = append(spec.Packages, name.text)
			}
		}},
		{"ec2", func(e entry) { d.defaults[spec.Shortname] = d.ec2(e) }},
		{"target-groups", func(e entry) { spec.TargetGroupArns = d.targetGroups(e) }},
		{"volumes", func(e entry) { spec.Volumes = d.volumes(e) }},
		{"elastic-ip", func(e entry) { spec.ElasticIp = new(d.flag(e)) }},
		{"load-scaling", func(e entry) { spec.LoadScaling = d.loadScaling(e) }},
		{"install-updates-on-boot", func(e entry) { spec.InstallUpdates = new(d.flag(e)) }},
		{"heal", func(e entry) { spec.EnableAutoHealing = new(d.flag(e)) }},
		{"shutdown-timeout", func(e entry) {
			spec.LifecycleEventConfiguration = &operator.LifecycleEventConfiguration{}
			d.seconds(&spec.LifecycleEventConfiguration.Shutdown.ExecutionTimeout)(e)
		}},
	})
	if attributes != nil {
		spec.TypeAttributes = d.layerAttributes(*attributes, spec.Type)
	}
	return spec
}

func (d *decoder) runList(into *[]string) func(entry) {
	return func(e entry) {
		for _, name := range d.names(e) {
			if err := chefrepo.CheckEntry(name.text); err != nil {
				d.add(name.line, "%v", err)
				continue
			}
			entry := name.text
			if item := chefrepo.ParseItem(entry); !item.IsRole && item.Version == "" {
				entry = item.Name
			}
			*into, d.runLists = append(*into, entry), append(d.runLists, name)
		}
	}
}
