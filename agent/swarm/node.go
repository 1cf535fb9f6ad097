package main

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
)

// savedNode makes up a host's node, of about 3 KB. It is always the same for one name. Hosts have keys in common and
// differ in values, so that each adds about 500 bytes to the gzipped nodes of a stack.
func savedNode(name string) []byte {
	random := rand.New(rand.NewChaCha8(sha256.Sum256([]byte(name))))
	node := fmt.Appendf(nil, `{"normal":{"tags":["zone-%d"],"fleet":{"mark":"mark-of-%s"}`, random.IntN(3), name)
	for _, service := range []string{"nginx", "postgresql", "redis", "memcached", "haproxy", "rsyslog", "ntp", "postfix", "collectd", "logrotate", "shop", "search"} {
		node = fmt.Appendf(node, `,%q:{"version":"%d.%d.%d","port":%d,"workers":%d,"enabled":%t,"user":%[1]q,"group":%[1]q,`,
			service, random.IntN(4), random.IntN(20), random.IntN(10), 1024+random.IntN(9000), 1+random.IntN(16), random.IntN(4) > 0)
		node = fmt.Appendf(node, `"dir":"/etc/%s","log":{"dir":"/var/log/%[1]s","level":"info","rotate":%d},"limits":{"files":%d,"memory_mb":%d},"revision":"%016x%012x"}`,
			service, 1+random.IntN(30), 1024<<random.IntN(6), 64<<random.IntN(6), random.Uint64(), random.Uint64()>>16)
	}
	return append(node, "}}"...)
}
