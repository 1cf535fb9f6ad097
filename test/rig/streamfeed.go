package rig

import (
	"fmt"
	"time"
)

// streamFeed reads a table's stream, which in moto has one shard.
type streamFeed struct {
	mapping
	shard string
	// last is the sequence number of the last record that was dealt with.
	last string
}

func (m mapping) addStreamFeed() error {
	stream, err := m.plane.account.call("streams:DescribeStream", object{"StreamArn": m.source})
	if err != nil {
		return err
	}
	s := &streamFeed{mapping: m, shard: stream.objects("StreamDescription", "Shards")[0].text("ShardId")}
	m.plane.addFeed(kindTable, s.step)
	if deadLetters := m.properties.text("DestinationConfig", "OnFailure", "Destination"); deadLetters != "" {
		if err := m.may(deadLetters, "sqs:SendMessage"); err != nil {
			return err
		}
	}
	return m.may(m.source, "dynamodb:DescribeStream", "dynamodb:GetShardIterator", "dynamodb:GetRecords")
}

func (s *streamFeed) step() (more bool, err error) {
	size := s.properties.number("BatchSize", 100)
	records, err := s.read(size)
	if err != nil {
		return false, err
	}
	var batch []object
	for _, record := range records {
		s.last = record.text("dynamodb", "SequenceNumber")
		record["eventSourceARN"] = s.source
		record.at("dynamodb")["ApproximateCreationDateTime"] = time.Now().Unix() // Lambda gives a number, and moto text
		switch passes, err := s.passes(record); {
		case err != nil:
			return false, fmt.Errorf("%s: %w", s.id, err)
		case passes:
			batch = append(batch, record)
		case holdsEvents(record):
			return false, fmt.Errorf("the filter of %s drops a commit's events", s.id)
		}
	}
	if len(batch) > 0 {
		// Nothing here makes the bus fail, so a failure is a fault, and Lambda's retries would only hide it.
		if failed, err := s.invoke(batch); err != nil {
			return false, err
		} else if len(failed) > 0 {
			return false, fmt.Errorf("%s failed on the stream's records %q", s.function.id, failed)
		}
	}
	return len(records) == size, nil
}

func (s *streamFeed) read(limit int) ([]object, error) {
	account := s.plane.account
	account.table.Lock()
	defer account.table.Unlock()
	from := object{"StreamArn": s.source, "ShardId": s.shard, "ShardIteratorType": "TRIM_HORIZON"}
	if s.last != "" {
		from["ShardIteratorType"], from["SequenceNumber"] = "AFTER_SEQUENCE_NUMBER", s.last
	}
	iterator, err := account.call("streams:GetShardIterator", from)
	if err != nil {
		return nil, err
	}
	reply, err := account.call("streams:GetRecords", object{"ShardIterator": iterator["ShardIterator"], "Limit": limit})
	return reply.objects("Records"), err
}
