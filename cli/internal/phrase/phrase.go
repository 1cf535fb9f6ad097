// Package phrase words numbers, digests and callers alike for the terminal and the console.
package phrase

import (
	"fmt"
	"strings"
)

// Count puts a number before a noun whose plural ends in s.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Caller is the last part of an ARN, which names the user or session.
func Caller(arn string) string { return arn[strings.LastIndexByte(arn, '/')+1:] }

// Digest is enough of a digest to tell it from others.
func Digest(digest string) string { return digest[:min(len(digest), 12)] }
