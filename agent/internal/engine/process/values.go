package process

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
)

// Bytes is a Ruby string. One that is not valid UTF-8 travels as {"base64": ...}.
type Bytes string

func (b *Bytes) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return json.Unmarshal(data, (*string)(b))
	}
	var binary struct{ Base64 []byte }
	err := json.Unmarshal(data, &binary)
	*b = Bytes(binary.Base64)
	return err
}

// Mode is a set of permission bits. A string is read as octal, and a number is taken as it is.
type Mode uint32

func (m *Mode) UnmarshalJSON(data []byte) error {
	base := 10
	if data[0] == '"' {
		base = 8
	}
	bits, err := strconv.ParseUint(strings.Trim(string(data), `"`), base, 12)
	if err != nil {
		return fmt.Errorf("%s is not a mode: give octal digits up to 7777, such as '0644'", data)
	}
	*m = Mode(bits)
	return nil
}

func (m Mode) String() string { return fmt.Sprintf("%04o", uint32(m)) }

// Line is a command: a line of text, or a list of arguments that no shell reads.
type Line struct {
	Text string
	Argv []string
}

func (l *Line) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		err := json.Unmarshal(data, &l.Argv)
		l.Text = strings.Join(l.Argv, " ")
		return err
	}
	err := json.Unmarshal(data, (*Bytes)(&l.Text))
	l.Argv = Split(l.Text)
	return err
}
