package sandbox_test

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"imprint/internal/sandbox/sandboxtest"
)

func TestParameterStoresRulesHold(t *testing.T) {
	sb := start(t, nil)
	for name, value := range map[string]string{"nested": "{{x}}", "empty": "", "large": strings.Repeat("x", 4097), "a b": "1", "$default": "1", "a//b": "1"} {
		wantCode(t, putParameter(t, sb, sb.Config, name, value), "ValidationException")
	}
	wantCode(t, putParameter(t, sb, sb.Config, strings.Repeat("a/", 14)+"a", "1"), "HierarchyLevelLimitExceededException")

	must(t, putParameter(t, sb, sb.Config, "a/b.c_d-e", "1"))
	client, names := ssm.NewFromConfig(sb.Config), []string{"/" + sb.Stack.Prefix + "/a/b.c_d-e", "/" + sb.Stack.Prefix + "/missing"}
	got, err := client.GetParameters(t.Context(), &ssm.GetParametersInput{Names: names})
	must(t, err)
	equal(t, "found and missing", []string{*got.Parameters[0].ARN, got.InvalidParameters[0]}, []string{"arn:aws:ssm:us-east-1:123456789012:parameter" + names[0], names[1]})
	deleted, err := client.DeleteParameters(t.Context(), &ssm.DeleteParametersInput{Names: names})
	must(t, err)
	equal(t, "deleted and missing", append(deleted.DeletedParameters, deleted.InvalidParameters...), names)
	_, err = client.GetParameters(t.Context(), &ssm.GetParametersInput{Names: strings.Split("abcdefghijk", "")})
	wantCode(t, err, "ValidationException")
}

func TestParameterStoreHasAQuota(t *testing.T) {
	sb := start(t, nil, sandboxtest.OtherParameters(9998))
	for _, name := range []string{"a", "b", "a"} {
		must(t, putParameter(t, sb, sb.Config, name, "1"))
	}
	wantCode(t, putParameter(t, sb, sb.Config, "c", "1"), "ParameterLimitExceeded")
	_, err := ssm.NewFromConfig(sb.Config).DeleteParameters(t.Context(), &ssm.DeleteParametersInput{Names: []string{"/" + sb.Stack.Prefix + "/a"}})
	must(t, err)
	must(t, putParameter(t, sb, sb.Config, "c", "1"))
}

func TestParameterStoreLimitsReadsAndDeletes(t *testing.T) {
	sb := start(t, nil, sandboxtest.RateLimits())
	client, names := ssm.NewFromConfig(sb.Config, func(o *ssm.Options) { o.RetryMaxAttempts = 1 }), []string{"/missing"}
	var read, deleted error
	for i := 0; read == nil && i < 5000; i++ {
		_, read = client.GetParameters(t.Context(), &ssm.GetParametersInput{Names: names})
	}
	for i := 0; deleted == nil && i < 5000; i++ {
		_, deleted = client.DeleteParameters(t.Context(), &ssm.DeleteParametersInput{Names: names})
	}
	wantCode(t, read, "ThrottlingException")
	wantCode(t, deleted, "ThrottlingException")
}

func TestAParameterIsReadByItsARN(t *testing.T) {
	sb := start(t, nil)
	client := ssm.NewFromConfig(sb.Config)
	for name, rest := range map[string]string{
		"/" + sb.Stack.Prefix + "/a": "/" + sb.Stack.Prefix + "/a",
		sb.Stack.Prefix + "-flat":    "/" + sb.Stack.Prefix + "-flat",
	} {
		_, err := client.PutParameter(t.Context(), &ssm.PutParameterInput{Name: &name, Value: new("<1>"), Type: "String"})
		must(t, err)
		arn := "arn:aws:ssm:us-east-1:123456789012:parameter" + rest
		one, err := client.GetParameter(t.Context(), &ssm.GetParameterInput{Name: &arn})
		must(t, err)
		several, err := client.GetParameters(t.Context(), &ssm.GetParametersInput{Names: []string{arn}})
		must(t, err)
		equal(t, name, []any{*one.Parameter.Name, *several.Parameters[0].Value, several.InvalidParameters},
			[]any{name, "<1>", []string{}})
	}
}
