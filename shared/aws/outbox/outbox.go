// Package outbox is the form in which a commit's events travel through the table's stream to the relay.
package outbox

import (
	"encoding/json"
	"fmt"

	"muster/events"
)

// Attribute is the string attribute of an outbox item that holds the events.
const Attribute = "e"

const format = 1

type content struct {
	Format int            `json:"format"`
	Events []events.Event `json:"events"`
}

// Encode returns the value of Attribute.
func Encode(batch []events.Event) (string, error) {
	data, err := json.Marshal(content{format, batch})
	return string(data), err
}

// Decode is the inverse of Encode.
func Decode(value string) ([]events.Event, error) {
	var c content
	if err := json.Unmarshal([]byte(value), &c); err != nil {
		return nil, fmt.Errorf("an outbox item is damaged: %w", err)
	}
	if c.Format > format {
		return nil, fmt.Errorf("an outbox item has format %d, and this Muster reads up to format %d; upgrade Muster", c.Format, format)
	}
	return c.Events, nil
}
