// Package conformance compares `muster-agent solo` with results recorded from real Chef. See README.md.
package conformance
