// Bare is the Lambda that the api function is measured against. It makes one DynamoDB read.
package main

import (
	"context"
	"log"
	"os"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

func main() {
	settings, err := config.LoadDefaultConfig(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	table := dynamodb.NewFromConfig(settings)
	lambda.Start(func(ctx context.Context, in events.APIGatewayV2HTTPRequest) (events.APIGatewayV2HTTPResponse, error) {
		_, err := table.GetItem(ctx, &dynamodb.GetItemInput{
			TableName: new(os.Getenv("MUSTER_TABLE")), Key: map[string]types.AttributeValue{"p": &types.AttributeValueMemberS{Value: in.RawPath}},
		})
		return events.APIGatewayV2HTTPResponse{StatusCode: 200}, err
	})
}
