package command

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"muster/cli/internal/phrase"
	"muster/shared/client"
	"muster/shared/operator"
)

func deadLetters() *cobra.Command {
	cmd := &cobra.Command{Use: "dead-letters COMMAND", Short: "List, resend and drop the messages that failed too often", RunE: needSubcommand}
	cmd.AddCommand(
		deadLettersList(),
		deadLettersChange("resend", "Send dead letters again, which is always safe", "Sent %s again.", (*client.Client).RedriveDeadLetters),
		deadLettersChange("drop", "Discard dead letters; your own subscribers may then miss an event", "Dropped %s.", (*client.Client).DeleteDeadLetters),
	)
	return cmd
}

func deadLettersList() *cobra.Command {
	s := &session{}
	cmd := &cobra.Command{Use: "list", Short: "List dead letters", Args: takesNothing}
	queue := cmd.Flags().String("queue", "", "only those of the queue of this `name`")
	return s.online(cmd, func(ctx context.Context, _ []string) error {
		found, err := s.api.DescribeDeadLetters(ctx, operator.DeadLettersRequest{Queue: *queue})
		if err != nil {
			return err
		}
		if found.More {
			s.errs.Line("There are more than these; `muster doctor` counts them.")
		}
		slices.SortStableFunc(found.DeadLetters, func(a, b operator.DeadLetter) int { return a.SentAt.Compare(b.SentAt.Time) })
		return list(s, found.DeadLetters, "There are no dead letters.", []string{"ID", "QUEUE", "SENT", "EVENT", "ABOUT"}, func(l operator.DeadLetter) []any {
			return []any{l.MessageId, l.Queue, stamp(l.SentAt), cmp.Or(l.Type, "none, so it can only be dropped"), cmp.Or(l.CommandId, l.InstanceId, l.StackId)}
		})
	})
}

func deadLettersChange(verb, short, done string, change func(*client.Client, context.Context, operator.DeadLettersRequest) (operator.DeadLettersResult, error)) *cobra.Command {
	s := &session{}
	cmd := &cobra.Command{Use: verb + " ID... | --all", Short: short, Args: takes("letter", 0, many)}
	queue := cmd.Flags().String("queue", "", "only those of the queue of this `name`")
	all := cmd.Flags().Bool("all", false, "take every dead letter")
	return s.online(cmd, func(ctx context.Context, ids []string) error {
		if *all == (len(ids) > 0) {
			return misuse(cmd, "name letters by their IDs, or pass --all")
		}
		changed := []operator.DeadLetter{}
		for more := true; more; {
			result, err := change(s.api, ctx, operator.DeadLettersRequest{Queue: *queue, MessageIds: ids})
			if err != nil {
				return err
			}
			changed, more = append(changed, result.DeadLetters...), result.More && len(result.DeadLetters) > 0
		}
		if s.json {
			_ = s.out.JSON(changed) // the session reports a failed write
		} else {
			s.out.Line(done, phrase.Count(len(changed), "letter"))
		}
		missed := slices.DeleteFunc(ids, func(id string) bool {
			return slices.ContainsFunc(changed, func(l operator.DeadLetter) bool { return l.MessageId == id })
		})
		if len(missed) > 0 {
			return fmt.Errorf("found nothing to %s under %s; see `muster dead-letters list`", verb, strings.Join(missed, ", "))
		}
		return nil
	})
}
