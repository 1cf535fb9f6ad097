package rig

import (
	"fmt"
	"slices"
	"strings"

	"muster/events"
	"muster/shared/installation"
	"muster/shared/ports"
)

// AWS drops in silence what no rule or filter matches. These checks know what Muster cannot do without,
// so that such a loss is named at once, and is not left for a script to wait out or for the sweep to mend.

func holdsEvents(record object) bool {
	return record.text("eventName") == "INSERT" &&
		strings.HasPrefix(record.text("dynamodb", "Keys", installation.PartitionKey, "S"), installation.OutboxPrefix)
}

func (p *Plane) expectRoutes(entries []object) {
	for queue, types := range ports.Routes() {
		for _, entry := range entries {
			if slices.Contains(types, events.Type(entry.text("DetailType"))) {
				p.fail(p.routed(entry, queue))
			}
		}
	}
}

// routed checks that a rule takes the event to a queue that a function knows by this name, and that one reads.
func (p *Plane) routed(entry object, name string) error {
	event := object{"source": entry["Source"], "detail-type": entry["DetailType"], "detail": entry["Detail"], "resources": entry["Resources"], "account": p.account.ID}
	for _, rule := range p.stack.all(kindRule) {
		if busOf(rule.properties) != busOf(entry) || rule.properties.text("State") == "DISABLED" {
			continue
		}
		ok, err := matches(rule.properties.at("EventPattern"), event)
		if err != nil {
			return fmt.Errorf("%s: %w", rule.id, err)
		}
		for _, target := range rule.properties.objects("Targets") {
			if ok && p.readAs(target.text("Arn"), name) {
				return nil
			}
		}
	}
	return fmt.Errorf("no rule takes the event %q to the %s function", entry.text("DetailType"), name)
}

func (p *Plane) readAs(queueARN, name string) bool {
	queue := p.stack.find(kindQueue, queueARN)
	return queue != nil && slices.ContainsFunc(p.stack.all(kindMapping), func(m *resource) bool {
		f := p.stack.find(kindFunction, m.properties.text("FunctionName"))
		return m.properties.text("EventSourceArn") == queueARN && f.properties.text("Environment", "Variables", installation.EnvQueue(name)) == queue.ref
	})
}
