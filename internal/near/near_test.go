package near_test

import (
	"testing"

	"imprint/internal/near"
)

func TestHint(t *testing.T) {
	names := []string{"prod", "prod2", "staging", "rest-api/orders", "rest-api/users", "rest-api/billing"}
	for word, want := range map[string]string{
		"prdo":            "did you mean prod or prod2?",
		"production":      "did you mean prod?",
		"STAGING":         "did you mean staging?",
		"rest-api/order":  "did you mean rest-api/orders?",
		"http-api/orders": "did you mean rest-api/orders?",
		"qa":              "",
		"prod":            "",
	} {
		if got := near.Hint(word, names); got != want {
			t.Errorf("%s: got %q, want %q", word, got, want)
		}
	}
}
