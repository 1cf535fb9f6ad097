package rig

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// need is one thing that a call must be allowed to do.
type need struct {
	action, resource string
	context          map[string][]string // by condition key
}

// policy is a list of IAM statements.
type policy []object

// policyOf gathers all that the template attaches to a role. AWS's own managed policies grant nothing here.
func (s *stack) policyOf(role *resource) (p policy) {
	for _, inline := range role.properties.objects("Policies") {
		p = append(p, inline.objects("PolicyDocument", "Statement")...)
	}
	for _, r := range append(s.all("AWS::IAM::Policy"), s.all(kindManaged)...) {
		if slices.Contains(r.properties.texts("Roles"), role.ref) || slices.Contains(role.properties.texts("ManagedPolicyArns"), r.ref) {
			p = append(p, r.properties.objects("PolicyDocument", "Statement")...)
		}
	}
	return p
}

// check returns an error that names the first need which no statement allows, or one denies.
func (p policy) check(who string, needs ...need) error {
	for _, n := range needs {
		effects := map[string]bool{}
		for _, statement := range p {
			applies, err := applies(statement, n)
			if err != nil {
				return fmt.Errorf("the policy of %s: %w", who, err)
			}
			if applies {
				effects[statement.text("Effect")] = true
			}
		}
		if !effects["Allow"] || effects["Deny"] {
			return fmt.Errorf("%s is not allowed %s on %s (context: %v)", who, n.action, n.resource, n.context)
		}
	}
	return nil
}

func applies(statement object, n need) (bool, error) {
	covers := func(element, value string, fold func(string) string) bool {
		patterns, negated := statement.texts(element), statement["Not"+element] != nil
		if negated {
			patterns = statement.texts("Not" + element)
		}
		return negated != slices.ContainsFunc(patterns, func(pattern string) bool { return like(fold(pattern), fold(value)) })
	}
	if !covers("Action", n.action, strings.ToLower) || !covers("Resource", n.resource, strings.Clone) {
		return false, nil
	}
	for operator := range statement.at("Condition") {
		for key := range statement.at("Condition", operator) {
			if ok, err := holds(operator, statement.texts("Condition", operator, key), n.values(key)); !ok {
				return false, err
			}
		}
	}
	return true, nil
}

// values knows no key that needs.go does not set, so a condition on another key is taken to be on an absent one.
func (n need) values(key string) []string {
	if strings.EqualFold(key, "aws:SecureTransport") {
		return []string{"true"} // on AWS it would be
	}
	for name, values := range n.context {
		if strings.EqualFold(name, key) {
			return values
		}
	}
	return nil
}

func holds(operator string, wanted, values []string) (bool, error) {
	name, all := strings.CutPrefix(operator, "ForAllValues:")
	name, some := strings.CutPrefix(name, "ForAnyValue:")
	name, ifExists := strings.CutSuffix(name, "IfExists")
	negated := strings.Contains(name, "Not")
	compare := like
	switch strings.Replace(name, "Not", "", 1) {
	case "Null":
		return slices.Contains(wanted, fmt.Sprint(len(values) == 0)), nil
	case "StringEquals", "Bool":
		compare = func(a, b string) bool { return a == b }
	case "StringLike", "ArnLike", "ArnEquals":
	default:
		return false, fmt.Errorf("the rig does not evaluate the operator %s", operator)
	}
	if len(values) == 0 {
		return ifExists || all || negated && !some, nil
	}
	passes := func(value string) bool {
		return negated != slices.ContainsFunc(wanted, func(w string) bool { return compare(w, value) })
	}
	if all {
		return !slices.ContainsFunc(values, func(value string) bool { return !passes(value) }), nil
	}
	return slices.ContainsFunc(values, passes), nil
}

var wildcards sync.Map // of *regexp.Regexp, by pattern

func like(pattern, value string) bool {
	if !strings.ContainsAny(pattern, "*?") {
		return pattern == value
	}
	compiled, known := wildcards.Load(pattern)
	if !known {
		compiled = regexp.MustCompile("^" + strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(pattern)) + "$")
		wildcards.Store(pattern, compiled)
	}
	return compiled.(*regexp.Regexp).MatchString(value)
}

// mayInvoke checks the permission that a service needs on a function.
func (s *stack) mayInvoke(service, source string, f *function) error {
	for _, r := range s.all("AWS::Lambda::Permission") {
		if s.find(kindFunction, r.properties.text("FunctionName")) == f.resource && r.properties.text("Principal") == service &&
			(r.properties["SourceArn"] == nil || like(r.properties.text("SourceArn"), source)) {
			return nil
		}
	}
	return fmt.Errorf("%s is not allowed lambda:InvokeFunction on %s from %s", service, f.id, source)
}

// mayDeliver checks the policy of a queue that is a rule's target.
func (s *stack) mayDeliver(rule *resource, queueARN string) error {
	const service = "events.amazonaws.com"
	var p policy
	for _, r := range s.all("AWS::SQS::QueuePolicy") {
		for _, statement := range r.properties.objects("PolicyDocument", "Statement") {
			if slices.Contains(statement.texts("Principal", "Service"), service) {
				p = append(p, statement)
			}
		}
	}
	return p.check(service, need{"sqs:SendMessage", queueARN, map[string][]string{"aws:SourceArn": {rule.arn()}, "aws:SourceAccount": {s.account}}})
}
