package resources

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"

	"imprint/internal/blueprint/settings"
)

// choice is a fact about a setting. It is known now when the setting is a
// prop, and left to a template condition when it is a parameter.
type choice struct {
	holds     bool
	condition awscdk.CfnCondition
}

// given is the choice that a setting is not empty.
func (b *builder) given(s *settings.Setting) choice {
	value := b.Settings.Get(s)
	return b.choice("Has"+s.Name, value != "", func() awscdk.ICfnConditionExpression {
		return awscdk.Fn_ConditionNot(awscdk.Fn_ConditionEquals(value, ""))
	})
}

// equal is the choice that a setting has one value.
func (b *builder) equal(id string, s *settings.Setting, want string) choice {
	value := b.Settings.Get(s)
	return b.choice(id, value == want, func() awscdk.ICfnConditionExpression {
		return awscdk.Fn_ConditionEquals(value, want)
	})
}

func (b *builder) choice(id string, holds bool, expression func() awscdk.ICfnConditionExpression) choice {
	if !b.deferred {
		return choice{holds: holds}
	}
	if made := b.scope.Node().TryFindChild(&id); made != nil {
		return choice{condition: made.(awscdk.CfnCondition)}
	}
	return choice{condition: awscdk.NewCfnCondition(b.scope, &id, &awscdk.CfnConditionProps{Expression: expression()})}
}

func (c choice) possible() bool { return c.holds || c.condition != nil }

// pick returns yes or no. A nil no leaves the property or list entry out.
func (c choice) pick(yes, no any) any {
	switch {
	case c.condition == nil && c.holds:
		return yes
	case c.condition == nil:
		return no
	case no == nil:
		no = awscdk.Aws_NO_VALUE()
	}
	return awscdk.Fn_ConditionIf(c.condition.LogicalId(), yes, no)
}

// text is pick for a property that takes only a string.
func (c choice) text(yes string, no any) *string {
	switch value := c.pick(yes, no).(type) {
	case nil:
		return nil
	case string:
		return &value
	default:
		return awscdk.Token_AsString(value, nil)
	}
}

// key returns the customer's key, or nothing.
func (b *builder) key() *string {
	return b.given(settings.KeyARN).text(b.Settings.Get(settings.KeyARN), nil)
}
