package infra

import (
	"slices"
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"
)

// permission is one statement of a policy.
type permission struct {
	actions    []string
	resources  []*string
	conditions map[string]any
	// wildcard says why a resource has a * in it.
	wildcard string
}

func allow(actions ...string) permission { return permission{actions: actions} }

func (p permission) on(resources ...*string) permission {
	p.resources = resources
	return p
}

// onAny is for resources that cannot be named one by one, and takes the reason why not.
func (p permission) onAny(reason string, patterns ...*string) permission {
	p.wildcard = reason
	return p.on(patterns...)
}

// everything is the resource of an action that IAM cannot narrow.
func everything() *string { return jsii.String("*") }

// when gives the permission its one condition.
func (p permission) when(operator, key string, value any) permission {
	p.conditions = map[string]any{operator: map[string]any{key: value}}
	return p
}

// statement takes principals for a resource's policy, and none for an identity's.
func (p permission) statement(principals ...awsiam.IPrincipal) awsiam.PolicyStatement {
	props := &awsiam.PolicyStatementProps{Actions: jsii.Strings(p.actions...), Resources: &p.resources}
	if p.conditions != nil {
		props.Conditions = &p.conditions
	}
	if len(principals) > 0 {
		props.Principals = &principals
	}
	return awsiam.NewPolicyStatement(props)
}

func policyOf(permissions []permission) awsiam.PolicyDocument {
	document := awsiam.NewPolicyDocument(nil)
	for _, p := range permissions {
		document.AddStatements(p.statement())
	}
	return document
}

// explainWildcards hands the permissions' reasons to cdk-nag.
func explainWildcards(holder constructs.IConstruct, permissions []permission) {
	var reasons []string
	for _, p := range permissions {
		if p.wildcard != "" && !slices.Contains(reasons, p.wildcard) {
			reasons = append(reasons, p.wildcard)
		}
	}
	if len(reasons) > 0 {
		excuse(holder, "IAM5", strings.Join(reasons, " "))
	}
}

func (i *Installation) newManagedPolicy(id, description string, permissions ...permission) awsiam.ManagedPolicy {
	policy := awsiam.NewManagedPolicy(i.scope, &id, &awsiam.ManagedPolicyProps{Description: &description, Document: policyOf(permissions)})
	explainWildcards(policy, permissions)
	return policy
}
