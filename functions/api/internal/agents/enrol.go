package agents

import (
	"context"
	"errors"
	"time"

	"muster/shared/lifecycle"
	"muster/shared/ports"
	"muster/shared/protocol"
	"muster/shared/records"
)

// invite lets a registered instance enrol, if its token was made for SSM, and says where.
// An instance that first registered with another token spends a use of this one.
func (h Service) invite(ctx context.Context, i lifecycle.Instance, token lifecycle.Token) (*protocol.SSM, error) {
	if !token.SSM || h.Fleet == nil {
		return nil, nil
	}
	if !i.Enrolment.Invited {
		token, err := token.Use(h.Now())
		if err != nil {
			return nil, deny(protocol.CodeBadToken, "%v", err)
		}
		var tx records.Tx
		tx.PutToken(token)
		tx.PutEnrolment(i, lifecycle.Enrolment{Invited: true}, h.Now())
		if err := h.DB.Commit(ctx, &tx); err != nil {
			return nil, err
		}
	}
	address, err := h.Fleet.Address(ctx)
	return &address, err
}

func (v visit) enrolWithSSM(ctx context.Context, r protocol.EnrolRequest) (reply protocol.EnrolReply, err error) {
	switch now := v.instance.Enrolment; {
	case v.Fleet == nil || !now.Invited:
		return reply, deny(protocol.CodeInvalid, "this instance may not enrol with SSM; register it with a token made with --ssm")
	case r.EC2 != nil:
		if reply.EC2InstanceID, err = v.Fleet.Prove(ctx, v.instance.ID, *r.EC2); errors.Is(err, ports.ErrUnproven) {
			return reply, deny(protocol.CodeInvalid, "%v", err)
		} else if err != nil {
			return reply, err
		}
		return reply, v.putEnrolment(ctx, lifecycle.Enrolment{Invited: true, EC2ID: reply.EC2InstanceID})
	case now.ActivationID != "" && now.ActivationID == r.UsedActivationID:
		return reply, nil
	}
	activation, err := v.Fleet.Activate(ctx, v.instance.ID, v.instance.Hostname)
	if err != nil {
		return reply, err
	}
	if err := v.putEnrolment(ctx, lifecycle.Enrolment{Invited: true, ActivationID: activation.ID}); err != nil {
		// The agent never got the activation's code, so delete the activation even if the commit did happen.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		return reply, errors.Join(err, v.Fleet.Release(ctx, activation.ID, ""))
	}
	return protocol.EnrolReply{Activation: &activation}, nil
}

// putEnrolment retries by itself, so that a lost race costs no second call to AWS.
func (v visit) putEnrolment(ctx context.Context, e lifecycle.Enrolment) error {
	return records.Retry(ctx, func() error {
		i, err := v.DB.Instance(ctx, v.instance.ID)
		switch {
		case err != nil:
			return err
		case i.Status == lifecycle.Deleted:
			return errRevoked
		case i.Enrolment.EC2ID != "" && i.Enrolment.EC2ID != e.EC2ID:
			return deny(protocol.CodeInvalid, "%s is the EC2 instance %s, and cannot become another machine; deregister it, and register again", i.Hostname, i.Enrolment.EC2ID)
		}
		var tx records.Tx
		tx.PutEnrolment(i, e, v.Now())
		return v.DB.Commit(ctx, &tx)
	})
}
