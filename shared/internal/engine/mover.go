package engine

import (
	"context"

	"imprint/shared/contract"
	"imprint/shared/internal/driver"
	"imprint/shared/internal/lease"
	"imprint/shared/internal/model"
	"imprint/shared/internal/rollout"
	"imprint/shared/internal/tracker"
)

// mover carries out the steps that package rollout asks for.
type mover struct {
	*view
	// session is nil if the mover only takes note of what has happened. It then
	// stops short of any write.
	session *session
	job     *model.Job
	channel tracker.Channel
	tried   []rollout.Step
}

// advance takes every step of a release that is due.
func (s *session) advance(ctx context.Context, j *model.Job) error {
	return (&mover{view: s.view, session: s, job: j}).advance(ctx)
}

func (m *mover) advance(ctx context.Context) error {
	j := m.job
	for m.session != nil || j.Rollout.Phase != model.Undoing {
		observed, err := m.observe(ctx)
		if err != nil || j.Done {
			return err
		}
		next, step := rollout.Next(*j.Rollout, observed, m.now())
		writes := step.Do == rollout.Move || step.Do == rollout.Stop || step.Do == rollout.Arrive && m.channel.AWS.Cached
		if writes && m.session == nil {
			return nil
		}
		if err := m.take(ctx, next, step); err != nil || j.Done || step.Do == rollout.Wait {
			return err
		}
	}
	return nil
}

func (m *mover) look(ctx context.Context) (err error) {
	m.channel, err = m.channels.Look(ctx, m.job.Channel.ID, m.job.Request.Settings)
	return err
}

func (m *mover) observe(ctx context.Context) (o rollout.Observed, err error) {
	j, r := m.job, m.job.Rollout
	if err := m.look(ctx); err != nil || j.Done {
		return o, err
	}
	j.Rebase(m.channel.Channel)
	o = rollout.Observed{Job: j, Channel: m.channel.Channel, AWS: m.channel.AWS, Noun: m.traits.Noun, Tried: m.tried}
	if r.Phase != model.Undoing {
		if o.Firing, err = m.alarms.Firing(ctx, r.Settings.Alarms); err != nil {
			return o, err
		}
		for _, alarm := range r.Settings.Alarms {
			if _, exists := o.Firing[alarm]; !exists {
				j.Warnf("alarm %q was deleted during the release, and no longer guards it", alarm)
			}
		}
	}
	return o, nil
}

// take carries out a step. The rollout becomes next only once what that claims is so.
func (m *mover) take(ctx context.Context, next model.Rollout, step rollout.Step) error {
	j, c := m.job, m.channel
	if err := m.bar(ctx, c.Channel, step.Bar); err != nil {
		return err
	}
	if step.Do != rollout.Move && !step.Goal.IsZero() {
		if err := m.arrive(ctx, step.Goal); err != nil {
			return err
		}
	}
	switch *j.Rollout = next; step.Do {
	case rollout.Move:
		m.tried = append(m.tried, step)
		return m.move(ctx, step.Goal, step.Move)
	case rollout.Stop:
		m.tried = append(m.tried, step)
		return m.stop(ctx)
	case rollout.Arrive:
		// From here on, a move to a version that this one overtook is an operator's.
		c.Moves = []model.Ref{step.Goal}
	case rollout.Wait:
		m.journal.Progress(j, step.State, step.Reason)
	case rollout.End:
		if step.State == contract.Live {
			c.Prove(j.Digest)
		} else {
			c.Return(next.Fallback, c.AWS.Incoming)
		}
		m.journal.Conclude(j, step.State, step.Reason)
	default:
	}
	return step.Err
}

// arrive notes that a version has all the traffic, and empties the channel's
// cache. A late or repeated flush does no harm, so it needs no fencing; one that
// AWS refuses is only a warning.
func (m *mover) arrive(ctx context.Context, goal model.Ref) error {
	c := m.channel
	if err := m.channels.SetLive(ctx, c.Channel, goal); err != nil || !c.AWS.Cached || len(c.Moves) == 0 {
		return err
	}
	err := m.drv.(driver.Flusher).Flush(ctx, m.state.Target, c.AWS)
	if m.session.final(err) {
		m.job.Warn("cached responses may be served until they expire: " + err.Error())
		return nil
	}
	return err
}

func (m *mover) move(ctx context.Context, goal model.Ref, move driver.Move) error {
	j, r, c := m.job, m.job.Rollout, m.channel
	mayCreate := r.Settings.CreateChannel && !m.traits.SharedChannels && r.Phase != model.Undoing
	if !c.AWS.Exists && !mayCreate {
		return m.noChannel(j.Request.Target, c.Name, false)
	}
	if m.traits.SharedChannels {
		if inbox, err := m.neighbours(ctx); err != nil || behind(inbox, j) {
			return err
		}
	}
	if err := m.require(ctx, j.Request, goal); err != nil {
		return err
	}
	rolloutBefore, channelBefore := *r, *c.Channel
	r.Start()
	c.Send(goal, c.AWS.Exists)
	err := m.change(ctx, func(ctx context.Context) error { return m.drv.Move(ctx, m.state.Target, c.AWS, move) },
		func(now driver.Channel) bool {
			failed := now.Failure != nil && now.Failure.Mark == move.Mark
			return failed || rollout.Shows(now, move) && !rollout.Shows(c.AWS, move)
		})
	busy := contract.TypeOf(err) == contract.Busy && m.session.stopped == nil
	switch {
	case err == nil:
		r.Taken(move, m.now())
	case busy, m.session.final(err):
		// AWS turned the move away, so nothing has changed.
		*r, *c.Channel = rolloutBefore, channelBefore
	}
	if busy {
		return nil
	}
	return err
}

func (m *mover) stop(ctx context.Context) error {
	before := m.channel.AWS
	err := m.change(ctx, func(ctx context.Context) error { return m.drv.Stop(ctx, m.state.Target, before) },
		func(now driver.Channel) bool { return now.Incoming == nil })
	// AWS refuses to stop what has just finished.
	if m.session.final(err) && m.look(ctx) == nil && m.channel.AWS.Incoming == nil {
		return nil
	}
	return err
}

// change makes a write to the channel, whose effect landed can recognise.
func (m *mover) change(ctx context.Context, send func(context.Context) error, landed func(driver.Channel) bool) error {
	m.channels.Forget()
	return m.session.write(ctx, lease.Change{Send: send, Landed: func(ctx context.Context) (bool, error) {
		now, err := m.channels.Read(ctx, m.channel.ID, m.job.Request.Settings)
		return landed(now), err
	}})
}

// abandon stops a rollout where it is.
func (m *mover) abandon(ctx context.Context) error {
	if err := m.look(ctx); err != nil || !m.channel.Owns(m.channel.AWS.Incoming) || !m.channel.AWS.Incoming.Stoppable {
		return err
	}
	if err := m.stop(ctx); err != nil {
		return err
	}
	return m.look(ctx)
}
