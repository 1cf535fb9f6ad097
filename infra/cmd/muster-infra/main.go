// Command muster-infra is the CDK app that cdk.json runs. It takes its properties from CDK context.
package main

import (
	"fmt"
	"os"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/jsii-runtime-go"
	"github.com/cdklabs/cdk-nag-go/cdknag/v2"

	"muster/infra"
)

func main() {
	if err := synthesise(); err != nil {
		fmt.Fprintln(os.Stderr, "muster-infra:", err)
		os.Exit(1)
	}
}

func synthesise() error {
	defer jsii.Close()
	app := awscdk.NewApp(nil)
	props, err := infra.PropsFromContext(func(key string) any { return app.Node().TryGetContext(&key) })
	if err != nil {
		return err
	}
	if _, err := infra.NewStack(app, props); err != nil {
		return err
	}
	// A finding becomes an error in the assembly, which the cdk command refuses to synthesise or deploy.
	awscdk.Aspects_Of(app).Add(cdknag.NewAwsSolutionsChecks(nil), nil)
	app.Synth(nil)
	return nil
}
