package definition

import (
	"cmp"
	"maps"
	"slices"

	"muster/shared/lifecycle"
	"muster/shared/operator"
	"muster/shared/protocol"
)

// MaxCommentBytes limits a deployment's comment.
const MaxCommentBytes = 1024

// builtInOnly has the commands that only OpsWorks' built-in layers gave a meaning, and what to do instead.
var builtInOnly = map[protocol.CommandType]string{
	"install_dependencies": "setup installs the layers' packages",
	"update_dependencies":  "update packages in a recipe, and run that with execute_recipes",
}

// CheckDeployment checks a deployment that is not about one app.
func CheckDeployment(d lifecycle.Deployment, r operator.CreateDeploymentRequest) error {
	var p Problems
	switch d.Type {
	case protocol.Setup, protocol.Configure:
	case protocol.ExecuteRecipes:
		if len(d.Recipes) == 0 {
			p.Add("execute_recipes needs the argument recipes, with at least one recipe")
		}
	default:
		p.Add("the deployment command %.40q is not supported; %s", d.Type,
			cmp.Or(builtInOnly[d.Type], "use setup, configure, execute_recipes, update_custom_cookbooks, deploy, undeploy, rollback, start, stop or restart"))
	}
	for _, name := range slices.Sorted(maps.Keys(r.Command.Args)) {
		if name != "recipes" || d.Type != protocol.ExecuteRecipes {
			p.Add("%.40s does not take the argument %.40q", d.Type, name)
		}
	}
	if r.AppId != "" || r.Revision != "" || r.Rolling != (operator.Rolling{}) {
		p.Add("%.40s is not about one app, and takes no AppId, Revision or Rolling", d.Type)
	}
	p.checkNotes(r)
	return p.Err()
}

// checkNotes checks what any deployment may have.
func (p *Problems) checkNotes(r operator.CreateDeploymentRequest) {
	if r.WhyRun && r.Command.Name != string(protocol.ExecuteRecipes) {
		p.Add("only execute_recipes can be a why-run; name the layer's recipes there")
	}
	if len(r.Comment) > MaxCommentBytes {
		p.Add("the comment has %d bytes; the limit is %d", len(r.Comment), MaxCommentBytes)
	}
	p.checkJSON("the deployment's custom JSON", r.CustomJson)
}

// CheckAppDeployment checks a deployment of one app, and notes whether it migrates.
func CheckAppDeployment(d *lifecycle.Deployment, r operator.CreateDeploymentRequest) error {
	var p Problems
	plain := d.Deploys() && !d.Rollback
	for name, values := range r.Command.Args {
		switch {
		case name != "migrate" || !plain:
			p.Add("%s does not take the argument %.40q", r.Command.Name, name)
		case len(values) != 1 || values[0] != "true" && values[0] != "false":
			p.Add(`the argument migrate must be ["true"] or ["false"]`)
		default:
			d.Migrate = values[0] == "true"
		}
	}
	if r.AppId == "" {
		p.Add("%s needs an AppId", r.Command.Name)
	}
	if r.Revision != "" && (!plain || !revisionName.MatchString(r.Revision)) {
		p.Add("the Revision is %.60q; only deploy takes one, which is a branch, a tag or a commit", r.Revision)
	}
	if r.Rolling != (operator.Rolling{}) && !d.Deploys() {
		p.Add("%s runs on all its instances at once, and takes no Rolling", r.Command.Name)
	}
	p.checkNotes(r)
	return p.Err()
}
