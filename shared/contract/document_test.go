package contract_test

import (
	"strings"
	"testing"

	"imprint/shared/contract"
)

func configure(target string, s contract.Settings) error {
	_, err := contract.Request{Action: contract.Configure, Target: target, Settings: s}.Normalize()
	return err
}

func TestADefaultIntegrationIsAFunctionOrABaseURL(t *testing.T) {
	const function = "arn:aws:lambda:eu-west-1:111122223333:function:"
	for backend, valid := range map[string]bool{
		function + "app": true, function + "app:live": true, function + "${stageVariables.name}": true,
		"arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:app": true,
		"https://example.com": true, "http://${stageVariables.host}:8080/v1/": true,
		"": false, "app": false, function: false, function + "${name}": false, "example.com": false, "https:///v1": false,
		"https://example.com/?a=1": false, "arn:aws:sqs:eu-west-1:111122223333:orders": false,
	} {
		if err := configure("rest-api/a", contract.Settings{DefaultIntegration: &backend}); (err == nil) != valid {
			t.Errorf("%q: got %v", backend, err)
		}
	}
	if configure("appconfig/a/b", contract.Settings{DefaultIntegration: new("https://example.com")}) == nil {
		t.Error("a profile takes a default integration")
	}
}

func TestSettingsAreMeasuredAsTheyAreWritten(t *testing.T) {
	for value, valid := range map[string]bool{
		strings.Repeat("<&>", 5000): true, strings.Repeat("<", 17_000): false, strings.Repeat(`\u003c`, 3000): false,
	} {
		if err := configure("rest-api/a", contract.Settings{Variables: contract.Variables{"v": value}}); (err == nil) != valid {
			t.Errorf("%d bytes of %.6s: got %v", len(value), value, err)
		}
	}
}

func TestATerraformTemplateMayBeUploaded(t *testing.T) {
	for _, key := range []string{"rest-api/orders/prod.tftpl", "rest-api/orders/prod.yaml.tftpl"} {
		if target, channel, err := contract.ParseUploadKey(key); target != "rest-api/orders" || channel != "prod" || err != nil {
			t.Errorf("%s: got %q, %q and %v", key, target, channel, err)
		}
	}
}
