package rig

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"muster/test/moto"
)

// resource is one of the template's, once it has been created.
type resource struct {
	id, kind   string
	properties object // without intrinsic functions
	ref        string
	attributes map[string]string
}

func (r *resource) arn() string { return r.attributes["Arn"] }

// stack does CloudFormation's part: it creates each resource after those that it refers to.
type stack struct {
	template  object
	account   string
	create    func(*resource) error
	resources map[string]*resource
}

func (s *stack) deploy() error {
	s.resources = map[string]*resource{}
	for _, id := range slices.Sorted(maps.Keys(s.template.at("Resources"))) {
		if _, err := s.resource(id); err != nil {
			return err
		}
	}
	return nil
}

// all lists the resources of a type, by logical id.
func (s *stack) all(kind string) (list []*resource) {
	for _, id := range slices.Sorted(maps.Keys(s.resources)) {
		if r := s.resources[id]; r.kind == kind {
			list = append(list, r)
		}
	}
	return list
}

// find returns the resource of a type that has this name, URL or ARN, or nil.
func (s *stack) find(kind, name string) *resource {
	for _, r := range s.all(kind) {
		if name != "" && (r.ref == name || r.arn() == name) {
			return r
		}
	}
	return nil
}

func (s *stack) resource(id string) (*resource, error) {
	if r, begun := s.resources[id]; r != nil {
		return r, nil
	} else if begun {
		return nil, fmt.Errorf("%s depends on itself", id)
	}
	declared := s.template.at("Resources", id)
	if declared == nil {
		return nil, fmt.Errorf("the template has no resource %s", id)
	}
	r := &resource{id: id, kind: declared.text("Type"), attributes: map[string]string{}}
	if declared["Condition"] != nil && r.kind != "AWS::CDK::Metadata" {
		return nil, fmt.Errorf("%s: the rig does not evaluate conditions", id)
	}
	s.resources[id] = nil
	properties, err := s.resolve(declared["Properties"])
	if r.properties = asObject(properties); err == nil {
		err = s.create(r)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", id, err)
	}
	s.resources[id] = r
	return r, nil
}

// resolve returns a copy of v with every intrinsic function evaluated.
func (s *stack) resolve(v any) (_ any, err error) {
	switch v := v.(type) {
	case []any:
		list := make([]any, len(v))
		for i := range v {
			if list[i], err = s.resolve(v[i]); err != nil {
				return nil, err
			}
		}
		return list, nil
	case map[string]any:
		resolved := map[string]any{}
		for key := range v {
			if resolved[key], err = s.resolve(v[key]); err != nil {
				return nil, err
			}
			if key == "Ref" || strings.HasPrefix(key, "Fn::") {
				return s.intrinsic(key, resolved)
			}
		}
		return resolved, nil
	}
	return v, nil
}

var substitution = regexp.MustCompile(`\$\{[^}]+\}`)

func (s *stack) intrinsic(name string, call object) (_ any, err error) {
	texts, args := call.texts(name), object{}
	if list := call.list(name); len(list) > 1 {
		args["second"] = list[1]
	}
	switch name {
	case "Ref", "Fn::GetAtt":
		return s.lookUp(strings.Join(texts, "."))
	case "Fn::Join":
		return strings.Join(args.texts("second"), texts[0]), nil
	case "Fn::Split":
		var parts []any
		for part := range strings.SplitSeq(args.text("second"), texts[0]) {
			parts = append(parts, part)
		}
		return parts, nil
	case "Fn::Select":
		if n, err := strconv.Atoi(texts[0]); err == nil && n < len(args.list("second")) {
			return args.list("second")[n], nil
		}
		return nil, fmt.Errorf("nothing to select in %s", encode(call))
	case "Fn::Sub":
		text := substitution.ReplaceAllStringFunc(texts[0], func(variable string) string {
			variable = variable[2 : len(variable)-1]
			if literal, ok := strings.CutPrefix(variable, "!"); ok {
				return "${" + literal + "}"
			}
			if args.get("second", variable) != nil {
				return args.text("second", variable)
			}
			value, failure := s.lookUp(variable)
			err = errors.Join(err, failure)
			return value
		})
		return text, err
	}
	return nil, fmt.Errorf("the rig does not evaluate %s", name)
}

// lookUp takes a pseudo parameter, a parameter, a resource, or RESOURCE.ATTRIBUTE.
func (s *stack) lookUp(name string) (string, error) {
	if value, ok := map[string]string{
		"AWS::AccountId": s.account, "AWS::Region": moto.Region, "AWS::Partition": "aws", "AWS::URLSuffix": "amazonaws.com", "AWS::StackName": "rig",
		"AWS::StackId": "arn:aws:cloudformation:" + moto.Region + ":" + s.account + ":stack/rig/0f0f0f0f-0000-4000-8000-" + s.account,
	}[name]; ok {
		return value, nil
	}
	if parameter := s.template.at("Parameters", name); parameter != nil {
		return parameter.text("Default"), nil
	}
	id, attribute, dotted := strings.Cut(name, ".")
	r, err := s.resource(id)
	switch {
	case err != nil:
		return "", err
	case !dotted:
		return r.ref, nil
	case r.attributes[attribute] == "":
		return "", fmt.Errorf("the rig knows no attribute %s of an %s", attribute, r.kind)
	}
	return r.attributes[attribute], nil
}
