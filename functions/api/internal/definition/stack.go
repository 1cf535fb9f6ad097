package definition

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"muster/functions/api/internal/refuse"
	"muster/shared/lifecycle"
	"muster/shared/operator"
)

const defaultChef = "12"

// Dialects are the versions of Chef that a stack may have.
var Dialects = []string{"12", "11.10", "18"}

// StackSpec has the fields of a stack that requests share. One that is nil stays as it is.
type StackSpec struct {
	CustomJSON *string
	Manager    *operator.ConfigurationManager
	// Settings replace the stack's whole. PatchSettings makes them for an update.
	Settings *operator.Settings
}

// stackField is all the rules for one field of a stack, as layerField is for a layer's.
type stackField struct {
	take     func(d *Draft, spec StackSpec)
	check    func(p *Problems, d Draft)
	compare  func(f Fields, d Draft)
	describe func(reply *operator.Stack, d Draft)
}

// stackFields has every field of a stack but its layers, in the order in which faults are reported.
var stackFields = []stackField{
	{ // the name
		check: func(p *Problems, d Draft) {
			if !displayName.MatchString(d.Name) {
				p.Add("the stack's name is %.140q; use 1 to 128 printable characters, with no space at either end", d.Name)
			}
		},
		compare:  func(f Fields, d Draft) { f["stack"] = d.Name },
		describe: func(reply *operator.Stack, d Draft) { reply.Name = d.Name },
	},
	{ // the region, which never changes
		check: func(p *Problems, d Draft) {
			if !regionName.MatchString(d.Region) {
				p.Add("the region %.60q is not a region's name, such as us-east-1", d.Region)
			}
		},
		describe: func(reply *operator.Stack, d Draft) { reply.Region = d.Region },
	},
	{ // chef
		take: func(d *Draft, spec StackSpec) {
			if spec.Manager != nil {
				d.Chef = cmp.Or(spec.Manager.Version, d.Chef)
			}
		},
		check: func(p *Problems, d Draft) {
			if !slices.Contains(Dialects, d.Chef) {
				p.Add("Chef %.20q is not supported; use 18, 12 or 11.10", d.Chef)
			}
		},
		compare: func(f Fields, d Draft) { f["chef"] = d.Chef },
		describe: func(reply *operator.Stack, d Draft) {
			reply.ConfigurationManager = operator.ConfigurationManager{Name: "Chef", Version: d.Chef}
		},
	},
	{ // settings and core
		take: func(d *Draft, spec StackSpec) {
			if spec.Settings != nil {
				d.Settings = takeSettings(*spec.Settings)
			}
		},
		check:    func(p *Problems, d Draft) { p.checkSettings(d.Settings) },
		compare:  func(f Fields, d Draft) { f.addSettings(d.Settings.Filled()) },
		describe: func(reply *operator.Stack, d Draft) { reply.Settings = describeSettings(d.Settings.Filled()) },
	},
	{ // the list of apps, each of which is checked and compared by itself
		check: func(p *Problems, d Draft) { p.CheckApps(d.Apps) },
	},
	{ // notify, which the operation sets, as that opens and seals the URLs
		describe: func(reply *operator.Stack, d Draft) {
			for _, hook := range d.Notify {
				reply.Notify = append(reply.Notify, operator.Webhook{Host: hook.Host, On: hook.On})
			}
		},
	},
	{ // OpsWorks' fields that are only stored, which a stack file cannot name
		check: func(p *Problems, d Draft) { p.checkKept("the stack", d.Kept) },
		describe: func(reply *operator.Stack, d Draft) {
			reply.KeptStackFields = KeptFields[operator.KeptStackFields](d.Kept)
		},
	},
	{ // json
		take:     func(d *Draft, spec StackSpec) { d.CustomJSON = valueOr(spec.CustomJSON, d.CustomJSON) },
		check:    func(p *Problems, d Draft) { p.checkJSON("the stack's custom JSON", d.CustomJSON) },
		compare:  func(f Fields, d Draft) { f.addCustomJSON(d.CustomJSON) },
		describe: func(reply *operator.Stack, d Draft) { reply.CustomJson = d.CustomJSON },
	},
	{ // secrets, which Changes compares, and no reply shows
		check: func(p *Problems, d Draft) { p.checkSecrets(d.Secrets) },
	},
	{ // chef-repo, whose roles, environments and data bags Changes compares one by one
		check:   func(p *Problems, d Draft) { p.checkRepo(d) },
		compare: func(f Fields, d Draft) { f["chef-repo.environment"] = d.Repo.Environment },
	},
	{ // agent, which the operation sets, as that reads the releases
		compare: func(f Fields, d Draft) { f["agent"] = d.Agent.Version },
		describe: func(reply *operator.Stack, d Draft) {
			reply.AgentVersion, reply.AgentReleaseId = d.Agent.Version, d.Agent.ReleaseID
		},
	},
	{ // the cookbooks, which the operation sets, as that may fetch them
		compare: func(f Fields, d Draft) { f["CustomCookbooksSource"] = d.CookbooksSource.URL },
		describe: func(reply *operator.Stack, d Draft) {
			reply.UseCustomCookbooks, reply.CookbooksSha256 = d.CookbooksSHA256 != "" || d.CookbooksSource.Use, d.CookbooksSHA256
			reply.CustomCookbooksSource = DescribeCookbooksSource(d.CookbooksSource)
		},
	},
}

// Take changes the fields that the spec names.
func (d *Draft) Take(spec StackSpec) error {
	if m := spec.Manager; m != nil && m.Name != "" && m.Name != "Chef" {
		return refuse.Invalid("the configuration manager %.40q is not supported; use Chef", m.Name)
	}
	for _, field := range stackFields {
		if field.take != nil {
			field.take(d, spec)
		}
	}
	return nil
}

// Validate reports all that is wrong with a draft and that needs no cookbooks to see.
func (d Draft) Validate() error {
	var p Problems
	for _, field := range stackFields {
		if field.check != nil {
			field.check(&p, d)
		}
	}
	if len(d.Layers) > maxLayers {
		p.Add("the stack has %d layers; the limit is %d, so split it", len(d.Layers), maxLayers)
	}
	layers, seen, jsonBytes := d.wholeLayers(), map[string]bool{}, len(d.CustomJSON)
	for n, l := range layers {
		if seen[strings.ToLower(l.Shortname)] {
			p.Add("two layers have the short name %s; rename one", l.Shortname)
		}
		seen[strings.ToLower(l.Shortname)] = true
		p.checkLayer(l)
		jsonBytes, layers[n].CustomJSON = jsonBytes+len(l.CustomJSON), "" // it has a limit of its own
	}
	if jsonBytes > maxAllJSONBytes {
		p.Add("the stack and its layers have %d KiB of custom JSON; the limit is %d KiB, so move bulky data into a cookbook", kib(jsonBytes), maxAllJSONBytes>>10)
	}
	if size := len(jsonOf(layers)); size > maxLayersBytes {
		p.Add("the layers' recipe and package lists come to %d KiB; the limit is %d KiB, so gather them in recipes", kib(size), maxLayersBytes>>10)
	}
	return p.Err()
}

func (d Draft) compared() Fields {
	f := Fields{}
	for _, field := range stackFields {
		if field.compare != nil {
			field.compare(f, d)
		}
	}
	return f
}

// Describe is the reply about the draft's stack.
func (d Draft) Describe(account string) operator.Stack {
	reply := operator.Stack{StackId: d.ID, Arn: StackARN(account, d.Stack), CreatedAt: operator.Time{Time: d.CreatedAt}}
	reply.Configuration, reply.Candidate = d.ConfigurationNumber, DescribeCandidate(d.Candidate)
	for _, field := range stackFields {
		if field.describe != nil {
			field.describe(&reply, d)
		}
	}
	return reply
}

// DescribeCandidate is nil if there is none.
func DescribeCandidate(c lifecycle.Candidate) *operator.Candidate {
	if c.Number == 0 {
		return nil
	}
	return &operator.Candidate{Configuration: c.Number, DeploymentId: c.DeploymentID, Running: c.Running}
}

// ARN names a resource as OpsWorks did.
func ARN(account, region, kind, id string) string {
	return fmt.Sprintf("arn:aws:opsworks:%s:%s:%s/%s", region, account, kind, id)
}

// StackARN ends in a slash, as OpsWorks' did.
func StackARN(account string, s lifecycle.Stack) string {
	return ARN(account, s.Region, "stack", s.ID) + "/"
}
