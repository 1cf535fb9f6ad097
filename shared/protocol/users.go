package protocol

import (
	"fmt"
	"regexp"
)

// UsersStep is the step of core setup that keeps the SSH users.
const UsersStep = "users"

// The range of the users' UIDs.
const (
	MinUID = 2000
	MaxUID = 4000
)

// User is someone who may log in to the hosts of a stack.
type User struct {
	ARN  string `json:"arn"`
	Name string `json:"name"`
	UID  int    `json:"uid"`
	// PublicKey has one key a line, or is empty.
	PublicKey string `json:"public_key,omitempty"`
	Sudo      bool   `json:"sudo,omitempty"`
}

var userName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]{0,31}$`)

// CheckUserName refuses a name that would not be safe in a path, a command line or a sudoers file.
func CheckUserName(name string) error {
	switch {
	case !userName.MatchString(name):
		return fmt.Errorf("the SSH user name %.80q is not 1 to 32 letters, digits, - and _ that begin with a letter or _; choose another", name)
	case name == "root", name == "ALL":
		return fmt.Errorf("the SSH user name %q is reserved; choose another", name)
	}
	return nil
}
