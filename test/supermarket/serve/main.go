// Serve runs the stand-in Supermarket on loopback until it is ended, and prints its URL once it listens.
//
//	go run ./test/supermarket/serve [-port N] FOLDER
package main

import (
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"

	"muster/test/supermarket"
)

func main() {
	port := flag.Int("port", 0, "the port on 127.0.0.1; 0 takes a free one")
	if flag.Parse(); flag.NArg() != 1 {
		log.Fatal("usage: serve [-port N] FOLDER")
	}
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", *port))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("http://%s\n", listener.Addr())
	log.Fatal(http.Serve(listener, supermarket.Handler(flag.Arg(0))))
}
