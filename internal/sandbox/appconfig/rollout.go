package appconfig

import (
	"fmt"
	"time"
)

// rollbackTime is how long an alarm's rollback keeps the environment busy.
const rollbackTime = 2 * time.Second

type event struct {
	EventType, TriggeredBy, Description string
	OccurredAt                          time.Time
}

// Tick implements sim.Ticker, so that monitors act between calls too.
func (s *Service) Tick() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.settle(s.world.Now())
}

func (s *Service) settle(now time.Time) {
	for _, app := range s.apps {
		for _, env := range app.environments {
			s.follow(env, now)
		}
	}
}

// follow brings an environment up to now. Time comes first, so an alarm never
// undoes a deployment that had finished baking.
func (s *Service) follow(env *environment, now time.Time) {
	if d := env.running(); d != nil {
		d.advance(now)
		if d.State == deploying || d.State == baking {
			s.monitor(env, d, now)
		}
	}
	if n := len(env.deployments); n > 0 {
		env.State = environmentStates[env.deployments[n-1].State]
	}
}

// monitor starts to roll a deployment back if one of the environment's alarms says so.
func (s *Service) monitor(env *environment, d *deployment, now time.Time) {
	for _, m := range env.Monitors {
		if alarm, ok := s.world.Alarm(m.AlarmArn); !ok || alarm.ActionsEnabled && alarm.State != "OK" {
			why := "Rollback initiated by CloudWatch alarm " + m.AlarmArn
			d.enter(rollingBack, d.PercentageComplete, event{"ROLLBACK_STARTED", "CLOUDWATCH_ALARM", why, now})
			return
		}
	}
}

func (d *deployment) enter(state string, percent float64, e event) {
	e.OccurredAt = e.OccurredAt.UTC()
	d.State, d.PercentageComplete, d.EventLog = state, percent, append([]event{e}, d.EventLog...)
	if state == complete {
		d.CompletedAt = e.OccurredAt
	}
}

func (s *Service) begin(env *environment, d *deployment) {
	d.enter(deploying, 0, event{"DEPLOYMENT_STARTED", "USER", "Deployment started", d.StartedAt})
	s.monitor(env, d, d.StartedAt)
	if d.State == deploying && d.DeploymentDurationInMinutes+d.FinalBakeTimeInMinutes == 0 {
		d.enter(complete, 100, event{"DEPLOYMENT_COMPLETED", "APPCONFIG", "Deployment completed instantly", d.StartedAt})
	}
}

func (d *deployment) advance(now time.Time) {
	if d.State == rollingBack {
		if end := d.EventLog[0].OccurredAt.Add(rollbackTime); !now.Before(end) {
			d.enter(rolledBack, 0, event{"ROLLBACK_COMPLETED", "APPCONFIG", "Rollback completed", end})
		}
		return
	}
	rollout, steps := time.Duration(d.DeploymentDurationInMinutes)*time.Minute, d.steps()
	for i, share := range steps {
		at := d.StartedAt.Add(rollout * time.Duration(i+1) / time.Duration(len(steps)))
		if share > d.PercentageComplete && !now.Before(at) {
			d.enter(deploying, share, event{"PERCENTAGE_UPDATED", "APPCONFIG", fmt.Sprintf("Configuration available to %.2f%% of clients", share), at})
		}
	}
	if d.State == deploying && d.PercentageComplete == 100 {
		d.enter(baking, 100, event{"BAKE_TIME_STARTED", "APPCONFIG", "Deployment bake time started", d.StartedAt.Add(rollout)})
	}
	if end := d.StartedAt.Add(rollout + time.Duration(d.FinalBakeTimeInMinutes)*time.Minute); !now.Before(end) {
		d.enter(complete, 100, event{"DEPLOYMENT_COMPLETED", "APPCONFIG", "Deployment completed", end})
	}
}
