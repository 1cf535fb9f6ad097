package core

import (
	"context"
	"strings"
)

// OpsWorks' packages under today's names. The RPM list keeps to those in the base repositories.
const (
	opsworksDebs = "autofs libicu-dev libssl-dev libxml2-dev libxslt1-dev libyaml-dev monit procps ruby ruby-dev screen sqlite3 vim xfsprogs"
	opsworksRPMs = "autofs libicu-devel libxml2-devel libxslt-devel openssl-devel procps-ng ruby ruby-devel sqlite vim-enhanced xfsprogs"
)

// opsworksPackages installs what cookbooks written for OpsWorks may take for granted.
type opsworksPackages struct{}

func (opsworksPackages) check(ctx context.Context, h Host) ([]change, error) {
	if have("apt-get") {
		return installMissing(ctx, h, strings.Fields(opsworksDebs)), nil
	}
	return installMissing(ctx, h, strings.Fields(opsworksRPMs)), nil
}
