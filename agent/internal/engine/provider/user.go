package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"muster/agent/internal/engine/process"
)

func init() { planners["user"] = func() planner { return &userAccount{} } }

type userAccount struct {
	Name       string          `json:"username"`
	Comment    *string         `json:"comment"`
	UID        process.Account `json:"uid"`
	GID        process.Account `json:"gid"`
	Home       string          `json:"home"`
	Shell      string          `json:"shell"`
	Password   *string         `json:"password"`
	System     bool            `json:"system"`
	ManageHome bool            `json:"manage_home"`
	ExpireDate *string         `json:"expire_date"`
	Inactive   *int            `json:"inactive"`
	// NoHome overrules CREATE_HOME in login.defs.
	NoHome    bool `json:"no_home"`
	NonUnique bool `json:"non_unique"`
	Force     bool `json:"force"`
}

func (u *userAccount) plan(ctx context.Context, r Request) ([]Step, error) {
	if err := checkOperand("username", u.Name); err != nil {
		return nil, err
	}
	if u.Password != nil {
		// A hash that came from a command such as openssl passwd ends in a newline.
		if *u.Password = strings.TrimSpace(*u.Password); strings.ContainsAny(*u.Password, ":\n") {
			return nil, errors.New("the password holds a colon or a line break: give a hash, as openssl passwd -6 prints it")
		}
	}
	h := newHostTools(ctx, r, 0).with("TZ", "UTC") // some versions of usermod read a date in local time
	entry, err := accountEntry(h, "passwd", u.Name, 7)
	switch {
	case err != nil:
		return nil, err
	case entry == nil && r.Action == "create":
		return u.planCreate(h)
	case entry == nil:
		return planForAbsentAccount(r, "user", u.Name)
	}
	switch r.Action {
	case "create", "modify", "manage":
		return u.planModify(h, entry)
	case "remove":
		says := "remove the user " + u.Name
		if u.ManageHome {
			says += " and the home " + entry[5]
		}
		return []Step{h.step(says, slices.Concat([]string{"userdel"}, flagIf(u.ManageHome, "-r"), flagIf(u.Force, "-f"), []string{u.Name})...)}, nil
	case "lock", "unlock":
		return u.planLock(h)
	}
	return nil, r.unsupported()
}

// differences gives useradd's or usermod's flags, and steps that describe them. The entry is nil for a new user.
func (u *userAccount) differences(h hostTools, entry []string) (flags []string, steps []Step, err error) {
	set := func(flag, what string, field int, to string) {
		if entry == nil {
			steps = append(steps, Step{Says: fmt.Sprintf("set %s to %q", what, to)})
		} else if entry[field] != to {
			steps = append(steps, Step{Says: fmt.Sprintf("change %s from %q to %q", what, entry[field], to)})
		} else {
			return
		}
		flags = append(flags, flag, to)
	}
	if u.Comment != nil {
		set("-c", "comment", 4, *u.Comment)
	}
	if u.UID != "" {
		set("-u", "uid", 2, string(u.UID))
		flags = append(flags, flagIf(u.NonUnique && slices.Contains(flags, "-u"), "-o")...)
	}
	if u.GID != "" {
		if gid, err := u.GID.GID(-1); err == nil {
			set("-g", "gid", 3, strconv.Itoa(gid))
		} else if h.WhyRun {
			set("-g", "gid", 3, string(u.GID))
		} else {
			return nil, nil, err
		}
	}
	if u.Shell != "" {
		set("-s", "shell", 6, u.Shell)
	}
	if u.Home != "" && (entry == nil || filepath.Clean(entry[5]) != filepath.Clean(u.Home)) {
		set("-d", "home", 5, u.Home)
		flags = append(flags, flagIf(u.ManageHome && entry != nil, "-m")...)
	}
	expiryFlags, expirySteps, err := u.expiry(h)
	return append(flags, expiryFlags...), append(steps, expirySteps...), err
}

// expiry is the part of the differences that lies in /etc/shadow, which counts days and has nothing for never.
func (u *userAccount) expiry(h hostTools) (flags []string, steps []Step, err error) {
	if u.ExpireDate == nil && u.Inactive == nil {
		return nil, nil, nil
	}
	entry, err := accountEntry(h, "shadow", u.Name, 8)
	inactive, expires := "-1", ""
	if entry != nil {
		inactive = cmp.Or(entry[6], inactive)
		if days, err := strconv.Atoi(entry[7]); err == nil {
			expires = time.Unix(0, 0).UTC().AddDate(0, 0, days).Format(time.DateOnly)
		}
	}
	if u.ExpireDate != nil && *u.ExpireDate != expires {
		flags, steps = append(flags, "-e", *u.ExpireDate), append(steps, Step{Says: fmt.Sprintf("change expire_date from %q to %q", expires, *u.ExpireDate)})
	}
	if u.Inactive != nil && strconv.Itoa(*u.Inactive) != inactive {
		flags, steps = append(flags, "-f", strconv.Itoa(*u.Inactive)), append(steps, Step{Says: fmt.Sprintf("change inactive from %s to %d", inactive, *u.Inactive)})
	}
	return flags, steps, err
}

func (u *userAccount) planCreate(h hostTools) ([]Step, error) {
	flags, details, err := u.differences(h, nil)
	argv := slices.Concat([]string{"useradd"}, flags, flagIf(u.ManageHome, "-m"), flagIf(u.NoHome, "-M"), flagIf(u.System, "-r"), []string{u.Name})
	steps := append([]Step{h.step("create the user "+u.Name, argv...)}, details...)
	if u.Password != nil {
		steps = append(steps, u.storeHash(h, "set the password", *u.Password))
	}
	return steps, err
}

func (u *userAccount) planModify(h hostTools, entry []string) ([]Step, error) {
	flags, steps, err := u.differences(h, entry)
	if err != nil {
		return nil, err
	}
	steps = appliedBy(steps, func() error { return h.run(slices.Concat([]string{"usermod"}, flags, []string{u.Name})...) })
	if u.Password == nil {
		return steps, nil
	}
	have, err := u.storedHash(h)
	want := *u.Password
	// A locked password stays locked, or create and lock would undo each other in every run.
	if hash := strings.TrimLeft(have, "!"); hash != "" && !strings.HasPrefix(want, "!") {
		want = strings.TrimSuffix(have, hash) + want
	}
	if have != want {
		steps = append(steps, u.storeHash(h, "change the password", want))
	}
	return steps, err
}

func (u *userAccount) planLock(h hostTools) ([]Step, error) {
	have, err := u.storedHash(h)
	if err != nil || strings.HasPrefix(have, "!") == (h.Action == "lock") {
		return nil, err
	}
	if h.Action == "lock" {
		return []Step{h.step("lock the user "+u.Name, "usermod", "-L", u.Name)}, nil
	}
	hash := strings.TrimLeft(have, "!")
	if hash == "" {
		hash = "*" // the empty hash would let anyone in
	}
	return []Step{u.storeHash(h, "unlock the user "+u.Name, hash)}, nil
}

func (u *userAccount) storedHash(h hostTools) (string, error) {
	entry, err := accountEntry(h, "shadow", u.Name, 2)
	if entry == nil {
		return "", err
	}
	return entry[1], nil
}

func (u *userAccount) storeHash(h hostTools, says, hash string) Step {
	return Step{Says: says, Apply: func() error { return h.feed(u.Name+":"+hash+"\n", "chpasswd", "-e") }}
}
