package operators

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"muster/events"
	"muster/functions/api/internal/refuse"
	"muster/shared/operator"
	"muster/shared/ports"
)

// One call stops at either of these, well within the gateway's 30 s.
const (
	maxDeadLetters = 200
	siftTime       = 15 * time.Second
)

// deadLetters makes the handler that lists, resends or drops the selected dead letters.
func deadLetters(fate ports.Fate) func(call, context.Context, operator.DeadLettersRequest) (operator.DeadLettersResult, error) {
	return func(c call, ctx context.Context, r operator.DeadLettersRequest) (operator.DeadLettersResult, error) {
		result := operator.DeadLettersResult{DeadLetters: []operator.DeadLetter{}}
		queues := slices.Sorted(maps.Keys(c.Backlogs))
		if r.Queue != "" && c.Backlogs[r.Queue] == nil {
			return result, refuse.Invalid("there is no queue %.80q; the queues are %s", r.Queue, strings.Join(queues, ", "))
		}
		if err := fewIDs("MessageIds", r.MessageIds); err != nil {
			return result, err
		}
		stopAt := c.Now().Add(siftTime)
		for _, queue := range queues {
			if r.Queue != "" && r.Queue != queue || result.More {
				continue
			}
			err := c.Backlogs[queue].Sift(ctx, func(letter ports.DeadLetter) ports.Fate {
				switch {
				case len(result.DeadLetters) == maxDeadLetters || c.Now().After(stopAt):
					result.More = true
					return ports.Stop
				case len(r.MessageIds) > 0 && !slices.Contains(r.MessageIds, letter.ID), fate == ports.Resend && letter.Event == nil:
					return ports.Keep
				}
				result.DeadLetters = append(result.DeadLetters, describeLetter(queue, letter))
				return fate
			})
			if err != nil {
				return result, fmt.Errorf("going through the dead letters of %s: %w", queue, err)
			}
		}
		return result, nil
	}
}

func describeLetter(queue string, letter ports.DeadLetter) operator.DeadLetter {
	described := operator.DeadLetter{
		MessageId: letter.ID, Queue: queue, SentAt: operator.Time{Time: letter.SentAt}, Body: fmt.Sprintf("%.2048s", letter.Body),
	}
	if letter.Event != nil {
		// Every detail names its subjects under the same keys. One that cannot be read has none.
		about, _ := events.Decode[events.Command](*letter.Event)
		described.Type, described.StackId, described.InstanceId, described.CommandId = string(letter.Event.Type), about.StackID, about.InstanceID, about.CommandID
	}
	return described
}
