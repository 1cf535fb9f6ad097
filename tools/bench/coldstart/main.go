// Coldstart times the api Lambda from the start of its process to its first reply, beside a Lambda that only makes
// one DynamoDB read. Lambda's runtime API and an empty table are imitated on loopback. Use `make bench-coldstart`.
package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"muster/shared/installation"
	"muster/shared/ports"
	"muster/tools/bench/target"
)

const rounds, mostTimes = 101, 1.5

const request = `{"version": "2.0", "routeKey": "` + installation.OperatorRoute + `", "rawPath": "/v1/DescribeStacks", "body": "{}",
	"requestContext": {"authorizer": {"iam": {"userArn": "arn:aws:iam::111122223333:user/bench"}}, "http": {"method": "POST"}}}`

func main() {
	if err := run("bin/lambda-api", "bin/lambda-bare"); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(programs ...string) error {
	seconds := make([][]float64, len(programs))
	for range rounds { // in turns, which spreads the machine's other load over both
		for n, program := range programs {
			took, err := firstReply(program)
			if err != nil {
				return fmt.Errorf("%s: %w", program, err)
			}
			seconds[n] = append(seconds[n], took.Seconds())
		}
	}
	for _, program := range programs {
		info, err := os.Stat(program)
		if err != nil {
			return err
		}
		fmt.Printf("       %s has %.1f MiB\n", program, float64(info.Size())/(1<<20))
	}
	var targets target.List
	api, bare := target.Median(seconds[0]), target.Median(seconds[1])
	targets.Judge(api/bare <= mostTimes, "the api function first replies after %.1f ms, %.2f times the bare one's %.1f ms (at most %.1f)", 1000*api, api/bare, 1000*bare, mostTimes)
	return targets.Err()
}

func firstReply(program string) (time.Duration, error) {
	var invoked, reads atomic.Int32
	replies := make(chan []byte, 1)
	mux := http.NewServeMux()
	mux.HandleFunc("GET /2018-06-01/runtime/invocation/next", func(w http.ResponseWriter, r *http.Request) {
		if invoked.Add(1) > 1 {
			<-r.Context().Done()
			return
		}
		w.Header().Set("Lambda-Runtime-Aws-Request-Id", "1")
		w.Header().Set("Lambda-Runtime-Deadline-Ms", fmt.Sprint(time.Now().Add(time.Minute).UnixMilli()))
		fmt.Fprint(w, request)
	})
	mux.HandleFunc("POST /2018-06-01/runtime/", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a cut one fails the check below
		replies <- body
		w.WriteHeader(http.StatusAccepted)
	})
	mux.HandleFunc("POST /{$}", func(w http.ResponseWriter, _ *http.Request) {
		reads.Add(1)
		fmt.Fprint(w, "{}")
	})
	server := httptest.NewServer(mux)
	defer server.Close()

	var output strings.Builder
	cmd := exec.Command(program)
	cmd.Env, cmd.Stdout, cmd.Stderr = environment(server.URL), &output, &output
	began := time.Now()
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	var body []byte
	select {
	case body = <-replies:
	case <-time.After(10 * time.Second):
	}
	took := time.Since(began)
	_, _ = cmd.Process.Kill(), cmd.Wait() // it would wait for a second request
	var reply events.APIGatewayV2HTTPResponse
	if json.Unmarshal(body, &reply) != nil || reply.StatusCode != http.StatusOK || reads.Load() == 0 {
		return 0, fmt.Errorf("it made %d reads, and replied %q\n%s", reads.Load(), body, &output)
	}
	return took, nil
}

func environment(url string) []string {
	env := []string{
		"AWS_LAMBDA_RUNTIME_API=" + strings.TrimPrefix(url, "http://"), "AWS_ENDPOINT_URL=" + url, "AWS_REGION=us-east-1",
		"AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test", "AWS_EC2_METADATA_DISABLED=true",
	}
	names := []string{
		installation.EnvName, installation.EnvAccount, installation.EnvTable, installation.EnvBucket, installation.EnvKey,
		installation.EnvHostRole, installation.EnvInstanceProfile, installation.EnvDeadLetters(installation.Relay),
	}
	for queue := range ports.Routes() {
		names = append(names, installation.EnvQueue(queue), installation.EnvDeadLetters(queue))
	}
	for _, name := range names {
		env = append(env, name+"=bench")
	}
	return env
}
