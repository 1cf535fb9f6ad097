// Package install tests the line that `muster token install` prints, and SSH users, on real paths in a
// throwaway root, and the upgrades of an installed agent.
package install
