package table

import (
	"crypto/rand"
	"time"

	"muster/events"
	"muster/shared/aws/outbox"
	"muster/shared/installation"
	"muster/shared/ports"
)

// outboxLifetime only keeps the table small: the stream has its copy from the moment of the commit.
const outboxLifetime = time.Hour

func outboxItem(batch []events.Event) (item, error) {
	data, err := outbox.Encode(batch)
	result := keyOf(ports.Key{Partition: installation.OutboxPrefix + rand.Text(), Sort: "events"})
	result[outbox.Attribute], result[installation.ExpiresAt] = text(data), number(time.Now().Add(outboxLifetime).Unix())
	return result, err
}
