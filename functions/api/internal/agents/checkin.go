package agents

import (
	"bytes"
	"context"
	"crypto/subtle"

	"muster/shared/lifecycle"
	"muster/shared/ports"
	"muster/shared/protocol"
	"muster/shared/records"
)

// ticketHolder finds the launched instance whose present machine was given this join token.
// For any other token, it fails with ports.ErrNotFound.
func (h Service) ticketHolder(ctx context.Context, text string) (i lifecycle.Instance, err error) {
	given, err := protocol.ParseJoinToken(text)
	if err != nil {
		return i, ports.ErrNotFound
	}
	id, err := h.DB.InstanceIDOfTicket(ctx, given.ID)
	if err != nil {
		return i, err
	}
	if err := h.DB.Whole(ctx); err != nil {
		return i, err
	}
	if i, err = h.DB.Instance(ctx, id); err != nil {
		return i, err
	}
	if subtle.ConstantTimeCompare([]byte(records.Digest([]byte(given.Secret))), []byte(i.Launched.Launch.Ticket.SecretSHA256)) != 1 {
		return i, ports.ErrNotFound
	}
	return i, nil
}

// checkIn registers a launched machine's agent as the instance that the machine was launched for.
func (h Service) checkIn(ctx context.Context, i lifecycle.Instance, r protocol.RegisterRequest, signature protocol.Signature) (protocol.RegisterReply, error) {
	s, err := h.DB.Stack(ctx, i.StackID)
	if err != nil {
		return protocol.RegisterReply{}, err
	}
	reply := protocol.RegisterReply{InstanceID: i.ID, StackID: s.ID, StackName: s.Name, Hostname: i.Hostname}
	if bytes.Equal(i.PublicKey, r.PublicKey) {
		if i.Machine != signature.Machine {
			return reply, deny(protocol.CodeCloned, "%v", lifecycle.ErrCloned)
		}
		return reply, nil
	}
	now := h.Now()
	step, err := lifecycle.CheckIn(i, r.PublicKey, signature.Machine, r.Facts, now)
	if err != nil {
		return reply, deny(protocol.CodeBadToken, "%v", err)
	}
	// The previous machine's agent may have left a contact record. Only its version is kept.
	earlier, err := h.DB.Contact(ctx, i)
	if err != nil {
		return reply, err
	}
	contact, err := lifecycle.Contact{Stored: earlier.Stored}.Hear(step.Instance, signature, now)
	if err != nil {
		return reply, h.unheard(contact, err)
	}
	var tx records.Tx
	tx.PutContact(i, contact)
	tx.Step(i, step)
	return reply, h.DB.Commit(ctx, &tx)
}
