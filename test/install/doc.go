// Package install tests the line that `muster token install` prints, on real paths in a throwaway root.
package install
