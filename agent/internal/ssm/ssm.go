// Package ssm enrols this host with AWS Systems Manager, so that Run Command can ring its doorbell.
package ssm

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"time"

	"muster/agent/internal/state"
	"muster/shared/protocol"
)

const (
	program     = "amazon-ssm-agent"
	snapProgram = "/snap/amazon-ssm-agent/current/amazon-ssm-agent"
	// registrationFile is where the SSM agent notes the node that it has registered as.
	registrationFile = "var/lib/amazon/ssm/registration"
	claimFile        = "ssm.json"
)

// Host is the machine to enrol.
type Host struct {
	Root state.Root
	Log  io.Writer
}

// Ask sends an EnrolRequest to the server.
type Ask func(context.Context, protocol.EnrolRequest) (protocol.EnrolReply, error)

// claim marks the SSM agent's registration as Muster's. It is saved before the
// registration is made, so that a crash leaves none that seems to be someone else's.
type claim struct {
	ActivationID string `json:"activation_id"`
	Done         bool   `json:"done,omitempty"`
	NodeID       string `json:"node_id,omitempty"`
}

// Enrol enrols the host as the Muster instance. It may be called again.
func (h Host) Enrol(ctx context.Context, at protocol.SSM, instanceID string, ask Ask) error {
	if !onEC2(h.Root) {
		return h.activate(ctx, at.Region, ask)
	}
	proof, err := prove(ctx, at, instanceID)
	if err != nil {
		return err
	}
	reply, err := ask(ctx, protocol.EnrolRequest{EC2: &proof})
	if err == nil {
		fmt.Fprintf(h.Log, "AWS confirms that this host is the EC2 instance %s.\n", reply.EC2InstanceID)
	}
	return err
}

func (h Host) activate(ctx context.Context, region string, ask Ask) error {
	if _, err := findProgram(); err != nil {
		return err
	}
	own, foreign, err := h.standing()
	if err != nil {
		return err
	}
	if foreign != "" {
		return fmt.Errorf("it is already registered with SSM as %s, which Muster did not do; to give that up, run `%s -register -clear` and remove %s",
			foreign, program, h.Root.Path(registrationFile))
	}
	var request protocol.EnrolRequest
	if own.Done {
		request.UsedActivationID = own.ActivationID
	}
	reply, err := ask(ctx, request)
	if err != nil {
		return err
	}
	if reply.Activation == nil {
		fmt.Fprintln(h.Log, "This host is already enrolled with SSM.")
		return nil
	}
	if err := h.Leave(ctx); err != nil {
		fmt.Fprintf(h.Log, "Could not clear the earlier registration with SSM: %v\n", err)
	}
	return h.register(ctx, region, *reply.Activation)
}

func (h Host) register(ctx context.Context, region string, activation protocol.Activation) (err error) {
	own := claim{ActivationID: activation.ID}
	if err := state.Save(h.Root.State(claimFile), own); err != nil {
		return err
	}
	// Without -y, the SSM agent too refuses to replace a registration.
	if err := runProgram(ctx, activation.Code, "-register", "-code", activation.Code, "-id", activation.ID, "-region", region); err != nil {
		return errors.Join(err, os.Remove(h.Root.State(claimFile)))
	}
	own.Done = true
	if own.NodeID, err = h.nodeID(); err != nil {
		return err
	}
	if err := state.Save(h.Root.State(claimFile), own); err != nil {
		return err
	}
	fmt.Fprintf(h.Log, "Enrolled with SSM in %s.\n", region)
	h.restart(ctx)
	return nil
}

// Leave clears the SSM agent's registration, if it is still the one that Enrol made.
func (h Host) Leave(ctx context.Context) error {
	if _, err := os.Stat(h.Root.State(claimFile)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	own, _, err := h.standing()
	if err != nil {
		return err
	}
	if own.ActivationID != "" {
		if err := runProgram(ctx, "", "-register", "-clear"); err != nil {
			return err
		}
		if err := os.RemoveAll(h.Root.Path(registrationFile)); err != nil { // which -clear leaves behind
			return err
		}
		h.restart(ctx)
	}
	return os.RemoveAll(h.Root.State(claimFile))
}

// standing returns Muster's claim if that still holds, or else the node that someone else has made of the host.
func (h Host) standing() (own claim, foreign string, err error) {
	node, err := h.nodeID()
	if err != nil {
		return own, "", err
	}
	if err := state.Load(h.Root.State(claimFile), &own); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return own, "", err
	}
	if own.ActivationID == "" || own.Done && own.NodeID != node {
		return claim{}, node, nil
	}
	return own, "", nil
}

func (h Host) nodeID() (string, error) {
	data, err := os.ReadFile(h.Root.Path(registrationFile))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	var registration struct{ ManagedInstanceID string }
	if err == nil {
		err = json.Unmarshal(data, &registration)
	}
	if err != nil {
		return "", fmt.Errorf("reading the SSM agent's %s: %w", h.Root.Path(registrationFile), err)
	}
	return registration.ManagedInstanceID, nil
}

func findProgram() (string, error) {
	for _, name := range []string{program, snapProgram} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is not on PATH; install it", program)
}

// runProgram runs the SSM agent. Its error does not repeat the secret.
func runProgram(ctx context.Context, secret string, args ...string) error {
	path, err := findProgram()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	output, err := exec.CommandContext(ctx, path, args...).CombinedOutput()
	if err == nil {
		return nil
	}
	if secret != "" {
		output = bytes.ReplaceAll(output, []byte(secret), []byte("(the code)"))
	}
	return fmt.Errorf("`%s -register` failed (%w): %s", program, err, bytes.TrimSpace(output[max(0, len(output)-1000):]))
}

// restart has the SSM agent read its registration, which it does only when it starts.
func (h Host) restart(ctx context.Context) {
	if !h.Root.IsHost() {
		return
	}
	for _, args := range [][]string{{"systemctl", "restart", program}, {"snap", "restart", program}, {"service", program, "restart"}} {
		if exec.CommandContext(ctx, args[0], args[1:]...).Run() == nil {
			return
		}
	}
	fmt.Fprintf(h.Log, "Could not restart the service %s; restart it by hand.\n", program)
}
