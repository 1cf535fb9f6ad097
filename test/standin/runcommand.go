package standin

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/google/uuid"
)

// Invocation is one command, arriving at one node.
type Invocation struct {
	CommandID, Document string
	Node                Node
	Parameters          map[string]string
	// Scripts has the text of each aws:runShellScript step, with the parameters pasted in. SSM runs it with sh.
	Scripts []string
	// MaxErrors is as sent. At its default, "0", AWS stops delivering after one node's failure; the stand-in never does.
	MaxErrors string
}

type document struct {
	Parameters map[string]struct {
		Default        *string
		AllowedValues  []string
		AllowedPattern string
	}
	MainSteps []struct {
		Action string
		Inputs struct{ RunCommand []string }
	}
}

// AddDocument takes a command document of schema 2.2, in JSON.
func (s *SSM) AddDocument(name string, content []byte) error {
	var d document
	if err := json.Unmarshal(content, &d); err != nil {
		return fmt.Errorf("document %s: %w", name, err)
	}
	for _, step := range d.MainSteps {
		if step.Action != "aws:runShellScript" {
			return fmt.Errorf("document %s: the stand-in cannot run %s", name, step.Action)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.documents[name] = d
	return nil
}

type sendCommandInput struct {
	DocumentName, DocumentVersion, Comment, MaxErrors, MaxConcurrency string
	InstanceIds                                                       []string
	Parameters                                                        map[string][]string
	TimeoutSeconds                                                    *int
}

func (s *SSM) sendCommand(in sendCommandInput) (any, error) {
	id := uuid.NewString()
	invocations, err := s.accept(id, in)
	if err != nil {
		return nil, err
	}
	for _, invocation := range invocations {
		if s.run != nil {
			s.run(invocation)
		}
	}
	return map[string]any{"Command": map[string]any{
		"CommandId": id, "DocumentName": in.DocumentName, "InstanceIds": in.InstanceIds, "Status": "Pending",
	}}, nil
}

func (s *SSM) accept(id string, in sendCommandInput) (invocations []Invocation, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	name := in.DocumentName[strings.LastIndex(in.DocumentName, "/")+1:] // it may be an ARN
	d, known := s.documents[name]
	switch {
	case s.dice.throttle.Float64() < s.faults.Throttle:
		s.counts.Throttled++
		return nil, refuse("ThrottlingException", "Rate exceeded")
	case len(in.InstanceIds) == 0 || len(in.InstanceIds) > 50:
		return nil, refuse("ValidationException", "InstanceIds must have 1 to 50 members, not %d", len(in.InstanceIds))
	case len(in.Comment) > 100:
		return nil, refuse("ValidationException", "Comment must have at most 100 characters")
	case in.TimeoutSeconds != nil && (*in.TimeoutSeconds < 30 || *in.TimeoutSeconds > 2_592_000):
		return nil, refuse("ValidationException", "TimeoutSeconds must be from 30 to 2592000")
	case !known:
		return nil, refuse("InvalidDocument", "the document %s does not exist", in.DocumentName)
	}
	values, err := d.values(in.Parameters)
	if err != nil {
		return nil, err
	}
	for i, node := range in.InstanceIds {
		switch {
		case !nodeID.MatchString(node):
			return nil, refuse("ValidationException", "%q is not an instance id", node)
		case slices.Contains(in.InstanceIds[:i], node):
			return nil, refuse("DuplicateInstanceId", "an instance is named twice")
		case s.nodes[node] == nil || !s.nodes[node].Online:
			// Callers cannot count on learning which.
			return nil, refuse("InvalidInstanceId", "Instances not in a valid state for account")
		}
	}
	s.counts.Sent++
	for _, node := range in.InstanceIds {
		invocation := Invocation{id, name, *s.nodes[node], values, d.scripts(values), cmp.Or(in.MaxErrors, "0")}
		switch {
		case s.dice.drop.Float64() < s.faults.Drop:
			s.counts.Dropped++
		case s.dice.double.Float64() < s.faults.Double:
			s.counts.Doubled++
			invocations = append(invocations, invocation, invocation)
		default:
			invocations = append(invocations, invocation)
		}
	}
	return invocations, nil
}

func (d document) values(given map[string][]string) (map[string]string, error) {
	values := map[string]string{}
	for name, list := range given {
		if _, declared := d.Parameters[name]; !declared || len(list) != 1 {
			return nil, refuse("InvalidParameters", "the document takes no parameter %s with %d values", name, len(list))
		}
		values[name] = list[0]
	}
	for name, p := range d.Parameters {
		if _, set := values[name]; !set {
			if p.Default == nil {
				return nil, refuse("InvalidParameters", "the parameter %s is missing", name)
			}
			values[name] = *p.Default
		}
		matches, err := regexp.MatchString(p.AllowedPattern, values[name])
		if err != nil || !matches || len(p.AllowedValues) > 0 && !slices.Contains(p.AllowedValues, values[name]) {
			return nil, refuse("InvalidParameters", "the parameter %s may not be %q", name, values[name])
		}
	}
	return values, nil
}

var placeholder = regexp.MustCompile(`\{\{\s*\w+\s*\}\}`)

func (d document) scripts(values map[string]string) (scripts []string) {
	for _, step := range d.MainSteps {
		scripts = append(scripts, placeholder.ReplaceAllStringFunc(strings.Join(step.Inputs.RunCommand, "\n"), func(text string) string {
			return cmp.Or(values[strings.Trim(text, "{} ")], text)
		}))
	}
	return scripts
}
