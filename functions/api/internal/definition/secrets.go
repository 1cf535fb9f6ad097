package definition

import (
	"cmp"
	"slices"
	"strings"

	"muster/functions/api/internal/refuse"
	"muster/shared/chefrepo"
	"muster/shared/operator"
	"muster/shared/ordered"
)

// maxSecretsBytes leaves room for the layers in a configuration's record.
const maxSecretsBytes = 64 << 10

// Secrets are those that a configuration has for recipes, in order of path. A list is replaced, and never edited.
// One without a path is no attribute, but the key of the encrypted data bags.
type Secrets []operator.Secret

func withDataBagSecret(given []operator.Secret, key string) ([]operator.Secret, error) {
	if slices.ContainsFunc(given, func(s operator.Secret) bool { return len(s.Path) == 0 }) {
		return nil, refuse.Invalid("secrets must lie from 1 to %d keys deep", maxCustomJSONDepth)
	}
	if key == "" {
		return given, nil
	}
	return append(slices.Clone(given), operator.Secret{Value: chefrepo.TrimSecret(key)}), nil
}

// DataBagSecret is empty if there is none.
func (s Secrets) DataBagSecret() string {
	if len(s) > 0 && len(s[0].Path) == 0 {
		return s[0].Value
	}
	return ""
}

// attributes leaves out the key of the data bags.
func (s Secrets) attributes() Secrets {
	return slices.DeleteFunc(slices.Clone(s), func(secret operator.Secret) bool { return len(secret.Path) == 0 })
}

// replacedBy returns the given secrets, with the value from s for each that is Filtered or Unread.
func (s Secrets) replacedBy(given []operator.Secret) Secrets {
	stored, next := s.byName(), slices.Clone(given)
	for n, secret := range next {
		if secret.Value == operator.Filtered || secret.Value == operator.Unread {
			next[n].Value = cmp.Or(stored[secretName(secret)], secret.Value)
		}
	}
	slices.SortFunc(next, func(a, b operator.Secret) int { return slices.Compare(a.Path, b.Path) })
	return next
}

func secretName(s operator.Secret) string {
	if len(s.Path) == 0 {
		return "chef-repo.data-bag-secret"
	}
	return fieldName("secrets", s.Path...)
}

func (s Secrets) byName() map[string]string {
	values := map[string]string{}
	for _, secret := range s {
		values[secretName(secret)] = secret.Value
	}
	return values
}

// Values lists what must be masked.
func (s Secrets) Values() (values []string) {
	for _, secret := range s {
		values = append(values, secret.Value)
	}
	return values
}

// MergeOver lays the secrets over custom JSON.
func (s Secrets) MergeOver(custom *ordered.Object) {
	for _, secret := range s.attributes() {
		parent, last := custom, len(secret.Path)-1
		for _, key := range secret.Path[:last] {
			if parent.At(key) == nil {
				parent.Set(key, &ordered.Object{})
			}
			parent = parent.At(key)
		}
		parent.Set(secret.Path[last], secret.Value)
	}
}

// TakeSecrets gives the draft the secrets of another, and with them its encrypted data bag items. It reports whether that changed any, and names those that it lost.
func (d *Draft) TakeSecrets(from Draft) (changed bool, lost []string) {
	kept := from.Secrets.byName()
	repo, lost := chefrepo.WithEncryptedItemsOf(d.Repo, from.Repo)
	for _, secret := range d.Secrets {
		if kept[secretName(secret)] == "" {
			lost = append(lost, secretName(secret))
		}
	}
	changed = jsonOf(d.Secrets.byName()) != jsonOf(kept) || jsonOf(d.Repo) != jsonOf(repo)
	d.Secrets, d.Repo = from.Secrets, repo
	return changed, lost
}

func (p *Problems) checkSecrets(all Secrets) {
	if size := len(jsonOf(all)); size > maxSecretsBytes {
		p.Add("the secrets and their names come to %d KiB; the limit is %d KiB", kib(size), maxSecretsBytes>>10)
		return
	}
	for n, s := range all {
		switch name := Shorten(secretName(s)); {
		case len(s.Path) > maxCustomJSONDepth:
			p.Add("%s must lie from 1 to %d keys deep", name, maxCustomJSONDepth)
		case len(s.Path) > 0 && n+1 < len(all) && len(all[n+1].Path) >= len(s.Path) && slices.Equal(all[n+1].Path[:len(s.Path)], s.Path):
			p.Add("%s is given twice, or has both a value and secrets below it; remove one", name)
		case s.Value == "":
			p.Add("%s is empty; give its value, or remove it", name)
		case s.Value == operator.Filtered:
			p.Add("%s is %s, but no value is stored for it; give the real one", name, operator.Filtered)
		case len(s.Path) == 4 && s.Path[0] == "deploy" && s.Path[2] == "scm" && (s.Path[3] == "repository" || s.Path[3] == "revision"):
			p.Add("%s cannot be a secret, because deployments record and show it; give the app's source a password or an ssh-key", name)
		}
	}
}

func (f Fields) addSecrets(all, earlier Secrets) {
	was := earlier.byName()
	for name, value := range all.byName() {
		f[name] = secretField(value, was[name])
	}
}

// hideIn keeps a plan from showing a value that moves from a tree of attributes to the secrets, or that stands in both.
func (s Secrets) hideIn(tree string, from, to Fields) {
	for _, secret := range s.attributes() {
		name := fieldName(tree, secret.Path...)
		from[name], to[name] = secretField(from[name], ""), secretField(to[name], from[name])
	}
}

// CheckRead refuses a request that would store the stand-in for a secret that its caller could not read.
func CheckRead(r operator.ApplyStackRequest) error {
	if !r.DryRun && strings.Contains(jsonOf(r), jsonOf(operator.Unread)) {
		return refuse.Invalid("a value is %s, which only a dry run or a preview may have; give the real one", operator.Unread)
	}
	return nil
}

// unlessUnread takes a secret that was not read for the stored one. If none is stored, the stand-in stays.
func unlessUnread(given, stored string) string {
	if given == operator.Unread {
		return cmp.Or(stored, given)
	}
	return given
}

// secretField is all that a plan says of a secret: whether there is one, and whether it differs from the earlier one.
func secretField(value, earlier string) string {
	switch {
	case value == "":
		return ""
	case earlier != "" && earlier != value:
		return "(another secret)"
	}
	return "(secret)"
}
