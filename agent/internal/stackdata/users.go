package stackdata

import (
	"strconv"

	"muster/shared/protocol"
)

func userItems(run protocol.Run) object {
	items := object{}
	for _, u := range run.Users {
		items[u.Name] = object{
			"username": u.Name, "iam_user_arn": u.ARN, "ssh_public_key": orNull(u.PublicKey), "unix_user_id": u.UID,
			"administrator_privileges": u.Sudo, "remote_access": true,
		}
	}
	return items
}

func sshUsers(run protocol.Run) object {
	users := object{}
	for _, u := range run.Users {
		users[strconv.Itoa(u.UID)] = object{"name": u.Name, "public_key": orNull(u.PublicKey), "email": nil, "sudoer": u.Sudo}
	}
	return users
}
