// Package system tests the resources that administer a host: packages, gems, services, accounts, crontabs and mounts.
//
// Each script in testdata runs as root in its own tools/throwaway. apt, dpkg, gem, init scripts, the account tools and
// crontab are the real ones. systemctl, chkconfig, yum, dnf, rpm and mount are stand-ins that record their arguments.
package system
