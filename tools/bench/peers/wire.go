package main

import (
	"context"
	"io"
	"net"
	"strings"
	"sync/atomic"
)

// wire passes TCP connections on to the server, and counts the bytes that come back, with those of TLS and HTTP.
type wire struct {
	endpoint string
	received atomic.Int64
}

func tap(ctx context.Context, endpoint string) (*wire, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { listener.Close() })
	w := &wire{endpoint: "https://" + listener.Addr().String()}
	go func() {
		for {
			agent, err := listener.Accept()
			if err != nil {
				return
			}
			go w.pass(agent, strings.TrimPrefix(endpoint, "https://"))
		}
	}()
	return w, nil
}

// pass leaves its faults to the agent, which sees the connection end.
func (w *wire) pass(agent net.Conn, address string) {
	defer agent.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	go func() {
		defer server.Close()
		_, _ = io.Copy(server, agent)
	}()
	_, _ = io.Copy(agent, io.TeeReader(server, w))
}

func (w *wire) Write(data []byte) (int, error) {
	w.received.Add(int64(len(data)))
	return len(data), nil
}
