package stackfile

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"muster/cli/internal/repofiles"
	"muster/shared/chefrepo"
	"muster/shared/cookbooks"
	"muster/shared/operator"
	"muster/shared/ordered"
	"muster/shared/protocol"
)

// repoBlock is the stack file's chef-repo, with the line of each value.
type repoBlock struct {
	folder, environment               string
	line, environmentLine, secretLine int
}

func (d *decoder) chefRepo(e entry) {
	d.repo.line = e.line
	path := func(e entry) { d.repo.folder, d.repo.line = d.pathFrom(e.value.line, d.text(e)), e.line }
	if e.value.kind == scalar {
		path(e)
		return
	}
	d.repo.folder = d.folderOf(e.line)
	d.fields(e, []field{
		{"path", path},
		{"environment", func(e entry) { d.repo.environment, d.repo.environmentLine = d.text(e), e.line }},
		{"data-bag-secret", func(e entry) {
			if d.repo.secretLine = e.line; e.value.kind != mapping {
				d.secretTexts[e.value] = true
				d.add(e.line, "chef-repo.data-bag-secret must say where the key comes from, as %s", secretForms)
				return
			}
			d.request.DataBagSecret = d.outsideValue(entry{"chef-repo.data-bag-secret", e.line, e.value}, secret)
		}},
	})
}

// loadRepo reads the chef-repo, once the cookbooks are packed, and checks the layers' lists against both.
// It returns the faults that lie in the repository's own files.
func (d *decoder) loadRepo(ctx context.Context, stack *Stack) (err error) {
	repo := &stack.Request.ChefRepo
	if d.repo.folder != "" {
		var warnings []string
		if *repo, warnings, err = repofiles.Read(ctx, d.repo.folder); errors.Is(err, repofiles.ErrNoFolder) {
			d.add(d.repo.line, "%v", err)
			return nil
		} else if err != nil {
			return err
		}
		stack.Warnings = append(stack.Warnings, warnings...)
		if chefrepo.IsEmpty(*repo) && len(stack.Cookbooks.Policies) == 0 {
			d.add(d.repo.line, "%s has no roles/, environments/ or data_bags/ with anything in them; name the folder that does, or remove chef-repo", d.repo.folder)
			return nil
		}
	}
	repo.Environment = d.repo.environment
	for _, policy := range stack.Cookbooks.Policies {
		d.addPolicy(repo, policy)
	}
	if err := chefrepo.CheckEnvironment(*repo); err != nil {
		d.add(d.repo.environmentLine, "%v", err)
	} else if err := chefrepo.Validate(*repo); err != nil {
		d.add(cmp.Or(d.repo.line, 1), "%v", err)
	}
	d.tryKey(stack)
	checker := chefrepo.Checker{Repo: *repo, Dialect: d.request.ConfigurationManager.Version}
	if stack.Cookbooks.Archive != nil {
		checker.Cookbooks = stack.index
	} else if d.cookbooks != nil {
		return nil // their fault has been reported
	}
	for _, entry := range d.runLists {
		if item := chefrepo.ParseItem(entry.text); d.cookbooks == nil && !item.IsRole {
			d.add(entry.line, "the recipe %q needs cookbooks; add a line such as `cookbooks: ./cookbooks`", entry.text)
		} else if err := checker.Check(entry.text); err != nil {
			d.add(entry.line, "%v", err)
		}
	}
	if err := checker.CheckVersions(); err != nil {
		d.add(cmp.Or(d.repo.environmentLine, d.repo.line), "%v", err)
	}
	return nil
}

// tryKey reports the encrypted items that hosts will not be able to open with the stack's key.
func (d *decoder) tryKey(stack *Stack) {
	repo, key := stack.Request.ChefRepo, &stack.Request.DataBagSecret
	if *key == operator.Unread || *key == "" && d.repo.secretLine != 0 {
		return
	}
	opening := chefrepo.Open(repo, *key)
	// Text is read with LF, but a key that was made on Windows has CRLF as a part of it.
	if crlf := strings.ReplaceAll(*key, "\n", "\r\n"); opening.Check() != nil && chefrepo.Open(repo, crlf).Check() == nil {
		*key, opening = crlf, chefrepo.Open(repo, crlf)
	}
	closed := strings.Join(opening.Closed[:min(len(opening.Closed), 5)], ", ")
	if len(opening.Closed) > 5 {
		closed += " and more"
	}
	switch err := opening.Check(); {
	case closed == "":
	case *key == "":
		d.warn(d.repo.line, "chef-repo has no data-bag-secret, so a recipe must bring its own key to read %s", closed)
	case err != nil:
		d.add(d.repo.secretLine, "%v", err)
	default:
		d.warn(d.repo.secretLine, "chef-repo.data-bag-secret does not open %s, so a recipe must bring another key to read that", closed)
	}
}

// addPolicy makes a role of each of a Policyfile's run lists, since Chef gives a policy's attributes the precedence of a role's.
// The environment stands for the policy group, and needs no file.
func (d *decoder) addPolicy(repo *protocol.ChefRepo, policy cookbooks.Policy) {
	group := repo.Environment
	if _, ok := repo.Environments[group]; !ok && group != "" {
		repo.Environments[group] = protocol.Environment{}
	}
	described := protocol.Described{DefaultAttributes: hoisted(policy.Default, group), OverrideAttributes: hoisted(policy.Override, group)}
	lists := map[string][]string{policy.Name: policy.RunList}
	for name, list := range policy.NamedRunLists {
		lists[policy.Name+"."+name] = list
	}
	if repo.Roles == nil {
		repo.Roles = map[string]protocol.Role{}
	}
	for _, name := range slices.Sorted(maps.Keys(lists)) {
		if _, taken := repo.Roles[name]; taken {
			d.add(d.cookbooks.line, "the policy %s becomes role[%s], but there is another role of that name; rename one", policy.Name, name)
		}
		repo.Roles[name] = protocol.Role{Described: described, RunList: lists[name], PolicyName: policy.Name}
	}
}

// hoisted merges the attributes under the policy group's name over the rest.
func hoisted(attributes json.RawMessage, group string) json.RawMessage {
	all, _ := ordered.Parse(attributes) // what is no object is refused later
	if all.At(group) == nil {
		return attributes
	}
	own, _ := ordered.From(all.At(group)) // a copy, as a merge may share its values
	all.Merge(own)
	merged, _ := json.Marshal(all)
	return merged
}
