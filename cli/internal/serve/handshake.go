package serve

import (
	"context"
	"crypto/tls"
	"net"
	"time"
)

const handshakeTimeout = 10 * time.Second

// tlsListener shakes hands on a goroutine that then ends. The HTTP server would do it on the one that
// it keeps for the connection, whose stack would stay 8 KiB larger.
type tlsListener struct {
	net.Listener
	closed   <-chan struct{}
	stop     context.CancelFunc
	accepted chan acceptance
}

type acceptance struct {
	conn net.Conn
	err  error
}

func listenTLS(plain net.Listener, config *tls.Config) net.Listener {
	config = config.Clone()
	config.NextProtos = []string{"h2", "http/1.1"}
	ctx, stop := context.WithCancel(context.Background())
	l := &tlsListener{Listener: plain, closed: ctx.Done(), stop: stop, accepted: make(chan acceptance)}
	go func() {
		for ctx.Err() == nil {
			if conn, err := plain.Accept(); err != nil {
				l.offer(acceptance{err: err}) // the server decides whether to pause or to stop
			} else {
				go l.shakeHands(ctx, tls.Server(conn, config))
			}
		}
	}()
	return l
}

func (l *tlsListener) shakeHands(ctx context.Context, conn *tls.Conn) {
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	_ = conn.HandshakeContext(ctx) // the connection keeps the error, for the server to answer and to log
	if !l.offer(acceptance{conn: conn}) {
		conn.Close()
	}
}

func (l *tlsListener) offer(a acceptance) (taken bool) {
	select {
	case l.accepted <- a:
		return true
	case <-l.closed:
		return false
	}
}

func (l *tlsListener) Accept() (net.Conn, error) {
	select {
	case a := <-l.accepted:
		return a.conn, a.err
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *tlsListener) Close() error {
	l.stop()
	return l.Listener.Close()
}
