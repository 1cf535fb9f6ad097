package standin

import (
	"cmp"
	"crypto/rand"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/uuid"
)

// Activation lets machines outside EC2 become nodes.
type Activation struct {
	ID, Code, Role, InstanceName string
	Tags                         map[string]string
	Limit, Used                  int
	Expires                      time.Time
}

// Activations lists those that have not been deleted, by id.
func (s *SSM) Activations() []Activation {
	s.mu.Lock()
	defer s.mu.Unlock()
	return sorted(s.activations)
}

type createActivationInput struct {
	IamRole, Description, DefaultInstanceName string
	RegistrationLimit                         int
	ExpirationDate                            float64
	Tags                                      []struct{ Key, Value string }
}

func (s *SSM) createActivation(in createActivationInput) (any, error) {
	a := &Activation{
		ID: uuid.NewString(), Code: rand.Text()[:20], Role: in.IamRole, InstanceName: in.DefaultInstanceName,
		Tags: map[string]string{}, Limit: cmp.Or(in.RegistrationLimit, 1), Expires: time.Now().Add(24 * time.Hour),
	}
	if in.ExpirationDate != 0 {
		a.Expires = time.Unix(int64(in.ExpirationDate), 0)
	}
	switch life := time.Until(a.Expires); {
	case a.Role == "" || len(a.Role) > 64 || strings.HasPrefix(a.Role, "arn:"):
		return nil, refuse("ValidationException", "IamRole must be a role's name, not %q", a.Role)
	case a.Limit < 1 || a.Limit > 1000:
		return nil, refuse("ValidationException", "RegistrationLimit must be from 1 to 1000")
	case life <= 0 || life > 30*24*time.Hour:
		return nil, refuse("ValidationException", "ExpirationDate must be within the next 30 days")
	}
	for _, tag := range in.Tags {
		a.Tags[tag.Key] = tag.Value
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.activations[a.ID] = a
	return map[string]string{"ActivationId": a.ID, "ActivationCode": a.Code}, nil
}

// deleteActivation leaves the activation's nodes registered, as AWS does.
func (s *SSM) deleteActivation(in struct{ ActivationId string }) (any, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.activations[in.ActivationId] == nil {
		return nil, refuse("InvalidActivation", "the activation %s does not exist", in.ActivationId)
	}
	delete(s.activations, in.ActivationId)
	return struct{}{}, nil
}

// Redeem does what `amazon-ssm-agent -register` does, and returns the id of the new node, which is online.
func (s *SSM) Redeem(activationID, code string, registrar ...string) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	a := s.activations[activationID]
	switch {
	case a == nil || a.Code != code:
		return "", refuse("InvalidActivation", "the activation's id or code is wrong")
	case time.Now().After(a.Expires):
		return "", refuse("ActivationExpired", "the activation has expired")
	case a.Used >= a.Limit:
		return "", refuse("RegistrationLimitExceeded", "the activation is used up")
	}
	a.Used++
	id := "mi-" + strings.ReplaceAll(uuid.NewString(), "-", "")[:17]
	s.nodes[id] = &Node{ID: id, ActivationID: a.ID, Role: a.Role, Tags: a.Tags, Online: true, Registrar: registrar}
	return id, nil
}

// RegisterPath is where the fake amazon-ssm-agent calls an SSM. AWS has no such path.
const RegisterPath = "/standin/register"

// WriteSSMAgent writes a fake amazon-ssm-agent into dir. With `-register -code C -id I -region R [-y]` it
// redeems the activation with the SSM that is served at endpoint. It needs curl. It writes no file, so
// `-register -clear` has nothing to do.
func WriteSSMAgent(dir, endpoint string) error {
	script := `#!/bin/sh
reply=$({ printf '%s\0' "$@"; printf '\n'; cat /proc/$PPID/cmdline; } | curl -sS --noproxy '*' --data-binary @- '` + endpoint + RegisterPath + `') || exit
echo "$reply"
case $reply in Successfully*) ;; *) exit 1 ;; esac
`
	return os.WriteFile(filepath.Join(dir, "amazon-ssm-agent"), []byte(script), 0o755)
}

func (s *SSM) serveRegister(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // a short body lacks a flag
	own, parent, _ := strings.Cut(string(body), "\x00\n")
	flags := flag.NewFlagSet("amazon-ssm-agent", flag.ContinueOnError)
	flags.SetOutput(w)
	register, code, id, region := flags.Bool("register", false, ""), flags.String("code", "", ""), flags.String("id", "", ""), flags.String("region", "", "")
	flags.Bool("y", false, "replace an earlier registration")
	forget := flags.Bool("clear", false, "forget the registration, on the host alone")
	if flags.Parse(strings.Split(own, "\x00")) != nil || !*register || *region == "" && !*forget {
		fmt.Fprintln(w, "usage: amazon-ssm-agent -register -code CODE -id ID -region REGION [-y]")
		return
	}
	if *forget {
		fmt.Fprintln(w, "Successfully cleared the registration")
		return
	}
	node, err := s.Redeem(*id, *code, strings.Split(strings.TrimSuffix(parent, "\x00"), "\x00")...)
	if err != nil {
		fmt.Fprintln(w, "Registration failed:", err)
		return
	}
	fmt.Fprintln(w, "Successfully registered the instance with AWS SSM using Managed instance-id:", node)
}
