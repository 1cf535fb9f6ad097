package command

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"muster/cli/internal/phrase"
	"muster/shared/operator"
	"muster/shared/protocol"
)

func token() *cobra.Command {
	cmd := &cobra.Command{Use: "token COMMAND", Short: "Create, list and revoke the tokens with which hosts join", RunE: needSubcommand}
	cmd.AddCommand(tokenCreate(), tokenInstall(), tokenList(), tokenRevoke())
	return cmd
}

// tokenFlags adds the flags that describe a new token.
func tokenFlags(cmd *cobra.Command) *operator.CreateJoinTokenRequest {
	var r operator.CreateJoinTokenRequest
	cmd.Flags().IntVar(&r.Uses, "uses", 1, "how many hosts may register with it")
	cmd.Flags().Var((*seconds)(&r.ValidForSeconds), "expires", "how long it lasts, such as 30m or 7d (default 24h)")
	cmd.Flags().BoolVar(&r.Ssm, "ssm", false, "enrol the hosts with AWS Systems Manager, so that commands reach them at once")
	return &r
}

func (s *session) createToken(ctx context.Context, cmd *cobra.Command, r operator.CreateJoinTokenRequest) (operator.CreateJoinTokenResult, error) {
	if r.Uses < 1 {
		return operator.CreateJoinTokenResult{}, misuse(cmd, "--uses must be 1 or more")
	}
	r.StackId = s.stack.StackId
	return s.api.CreateJoinToken(ctx, r)
}

func tokenCreate() *cobra.Command {
	s := &session{}
	cmd := &cobra.Command{Use: "create", Short: "Print a new join token", Args: takesNothing}
	request := tokenFlags(cmd)
	return s.inStack(cmd, func(ctx context.Context, _ []string) error {
		created, err := s.createToken(ctx, cmd, *request)
		if err != nil {
			return err
		}
		if s.json {
			return s.out.JSON(created)
		}
		s.out.Line("%s", created.Token)
		if endpoint, err := s.api.Endpoint(); err == nil && s.errs.OnTerminal() {
			s.errs.Line("It lets %s join %s until %s, and cannot be shown again. On each host, run:", phrase.Count(created.Uses, "host"), s.stack.Name, stamp(created.ExpiresAt))
			s.errs.Line("  muster-agent register --endpoint %s --token TOKEN", endpoint)
		}
		return nil
	})
}

func (s *session) allTokens(ctx context.Context) ([]operator.JoinToken, error) {
	return s.api.DescribeJoinTokens(ctx, operator.DescribeJoinTokensRequest{StackId: s.stack.StackId})
}

func tokenList() *cobra.Command {
	s := &session{}
	cmd := &cobra.Command{Use: "list", Short: "List a stack's join tokens, without their secrets", Args: takesNothing}
	return s.inStack(cmd, func(ctx context.Context, _ []string) error {
		all, err := s.allTokens(ctx)
		if err != nil {
			return err
		}
		return list(s, all, "The stack has no join tokens.", []string{"TOKEN", "STATE", "USES LEFT", "EXPIRES", "CREATED BY"}, func(t operator.JoinToken) []any {
			state := "usable"
			if t.UsesLeft == 0 {
				state = "used up"
			} else if t.ExpiresAt.Before(time.Now()) {
				state = "expired"
			}
			return []any{t.TokenId, state, fmt.Sprintf("%d of %d", t.UsesLeft, t.Uses), stamp(t.ExpiresAt), phrase.Caller(t.CreatedBy)}
		})
	})
}

func tokenRevoke() *cobra.Command {
	s := &session{}
	cmd := &cobra.Command{Use: "revoke TOKEN", Short: "Revoke a join token, given whole or by its ID; hosts that used it stay", Args: takes("token", 1, 1)}
	return s.inStack(cmd, func(ctx context.Context, args []string) error {
		id := args[0]
		if whole, err := protocol.ParseJoinToken(id); err == nil {
			id = whole.ID
		}
		all, err := s.allTokens(ctx)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(all, func(t operator.JoinToken) bool { return t.TokenId == id })
		if i < 0 {
			// The cut leaves out the secret of a token that was pasted in part.
			return fmt.Errorf("the stack %s has no token %.21q; see `muster token list`", s.stack.Name, id)
		}
		if err := s.api.DeleteJoinToken(ctx, operator.DeleteJoinTokenRequest{TokenId: id}); err != nil {
			return err
		}
		if s.json {
			return s.out.JSON(all[i])
		}
		s.out.Line("Revoked the token %s.", id)
		return nil
	})
}
