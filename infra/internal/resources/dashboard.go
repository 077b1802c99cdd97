package resources

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awscloudwatch"
	"github.com/aws/jsii-runtime-go"
)

// widget is one panel. CloudWatch lays them out in order, 24 units to a row.
type widget struct {
	Type       string `json:"type"`
	Width      int    `json:"width"`
	Height     int    `json:"height"`
	Properties panel  `json:"properties"`
}

type panel struct {
	Title   string     `json:"title"`
	Alarms  []string   `json:"alarms,omitempty"`
	Metrics [][]string `json:"metrics,omitempty"`
	Stat    string     `json:"stat,omitempty"`
	Region  string     `json:"region,omitempty"`
}

func (b *builder) addDashboard(alarms []string) {
	var dead, errors, throttles []metric
	for _, f := range b.functions {
		dead = append(dead, queueMetric(f.DeadQueue, "ApproximateNumberOfMessagesVisible"))
		errors = append(errors, metric{"AWS/Lambda", "Errors", "FunctionName", f.Name})
		throttles = append(throttles, metric{"AWS/Lambda", "Throttles", "FunctionName", f.Name})
	}
	own := b.ownMetric
	widgets := []widget{
		{Type: "alarm", Width: 24, Height: 3, Properties: panel{Title: "Alarms", Alarms: alarms}},
		b.graph("Releases", "Sum", own("ReleasesLive"), own("ReleasesFailed"), own("ReleasesRolledBack")),
		b.graph("Versions", "Sum", own("VersionsCreated"), own("VersionsPruned")),
		b.graph("Refusals and drift", "Sum", own("RequestsRefused"), own("DriftDetected")),
		b.graph("Most overdue work, in seconds", "Maximum", own("OldestWorkSeconds")),
		b.graph("Dead letters", "Maximum", dead...),
		b.graph("Function errors and throttles", "Sum", append(errors, throttles...)...),
	}
	awscloudwatch.NewCfnDashboard(b.scope, jsii.String("Dashboard"), &awscloudwatch.CfnDashboardProps{
		// Dashboard names are shared by all regions.
		DashboardName: jsii.String(b.Name(b.Region)),
		DashboardBody: awscdk.Stack_Of(b.scope).ToJsonString(map[string]any{"widgets": plain(widgets)}, nil),
	})
}

func (b *builder) graph(title, statistic string, metrics ...metric) widget {
	p := panel{Title: title, Stat: statistic, Region: b.Region}
	for _, m := range metrics {
		p.Metrics = append(p.Metrics, []string{m.namespace, m.name, m.dimension, m.value})
	}
	return widget{Type: "metric", Width: 8, Height: 6, Properties: p}
}
