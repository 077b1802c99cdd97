package drivertest

import (
	"imprint/shared/contract"
	"imprint/shared/internal/driver"
)

func reportsMissingChannel(f *fixture) {
	c := f.channel("absent")
	Equal(f.t, "channel", c, driver.Channel{ID: "absent", Name: "absent"})
	f.ok(f.d.DeleteChannel(f.ctx, f.target, c))
	if f.d.Traits().SharedChannels {
		WantError(f.t, f.d.Vet(f.ctx, f.target, c, nil, f.settings), contract.NotFound, "absent")
	}
}

func movesChannels(f *fixture) {
	name, other := f.newChannel(), f.newChannel()
	one, doc := f.publish(1), f.document(1)
	f.readOnly("Channel and Vet", func() {
		c := f.channel(name)
		Equal(f.t, "new channel", c, driver.Channel{ID: c.ID, Name: name, Exists: f.d.Traits().SharedChannels})
		f.ok(f.d.Vet(f.ctx, f.target, c, &doc, f.settings))
	})
	c := f.release(name, one)
	Equal(f.t, "by id", f.channel(c.ID), c)
	Equal(f.t, "channels", f.channels(), []driver.Channel{c})

	bystander := f.release(other, one)
	two := f.publish(2)
	Equal(f.t, "after Create", f.channel(name), c)
	f.release(name, two)
	Equal(f.t, "the other channel", f.channel(other), bystander)
	Equal(f.t, "number of channels", len(f.channels()), 2)

	back := f.moveTo(one)
	back.Instant = true
	f.ok(f.move(name, back))
	after := f.settled(name)
	if undone := after.Failure; undone != nil && undone.Undone && undone.Version == two.ID {
		after.Failure = nil // One way back is to undo the last move.
	}
	Equal(f.t, "after moving back", after, c)
}

func remembersMoves(f *fixture) {
	historian, ok := f.d.(driver.Historian)
	if !ok {
		f.t.Skip("not a Historian")
	}
	name := f.newChannel()
	before := func(limit int) []string {
		return must[[]string](f)(historian.ServedBefore(f.ctx, f.target, f.channel(name), limit))
	}
	Equal(f.t, "before any move", before(5), nil)
	one, two, three, four := f.publish(1), f.publish(2), f.publish(3), f.publish(4)
	for _, v := range []driver.Version{one, three, two, two, three, four} {
		f.release(name, v)
	}
	back := f.moveTo(three)
	back.Instant = true
	f.ok(f.move(name, back))
	f.settled(name)
	Equal(f.t, "served before", before(5), []string{two.ID, one.ID})
	Equal(f.t, "served just before", before(1), []string{two.ID})
}

func refusesDeletedVersion(f *fixture) {
	name := f.newChannel()
	gone, kept := f.publish(1), f.publish(2)
	c := f.release(name, kept)
	f.ok(f.delete(gone.ID, false))
	WantError(f.t, f.move(name, f.moveTo(gone)), contract.NotFound)
	Equal(f.t, "channel", f.channel(name), c)
}

func protectsServedVersion(f *fixture) {
	name := f.newChannel()
	one, two := f.publish(1), f.publish(2)
	f.release(name, one)
	WantError(f.t, f.delete(one.ID, false), contract.Conflict, name)
	f.version(one.ID)
	f.release(name, two)
	f.ok(f.delete(one.ID, false))
	if err := f.delete(two.ID, true); f.d.Traits().SharedChannels {
		f.ok(err)
		f.ok(f.delete(two.ID, false))
	} else {
		WantError(f.t, err, contract.Conflict)
	}
}

func stopsGradualMove(f *fixture) {
	gradual := f.harness.Abilities().Gradual
	if gradual == nil {
		f.t.Skip("no gradual moves")
	}
	name := f.newChannel()
	one, two := f.publish(1), f.publish(2)
	f.release(name, one)
	m := f.moveTo(two)
	gradual(&m)
	f.ok(f.move(name, m))
	c := f.channel(name)
	if in := c.Incoming; c.Serving != one.ID || in == nil || in.Version != two.ID || !in.Stoppable || in.Canary != m.Canary ||
		m.Canary && in.Percent != m.Percent || in.Mark != "" && in.Mark != m.Mark {
		f.t.Fatalf("got %+v with %+v after %+v", c, in, m)
	}
	Equal(f.t, "number of channels", len(f.channels()), 1)
	WantError(f.t, f.delete(one.ID, false), contract.Conflict)
	WantError(f.t, f.delete(two.ID, false), contract.Conflict)

	f.ok(f.patiently(func() error { return f.d.Stop(f.ctx, f.target, c) }))
	Equal(f.t, "served after Stop", f.settled(name).Serving, one.ID)
	if m.Canary {
		// The full move that follows has to remove this canary.
		f.ok(f.move(name, m))
	}
	f.release(name, two)
}

func deletesChannels(f *fixture) {
	name := f.newChannel()
	v := f.publish(1)
	c := f.release(name, v)
	remove := func() error { return f.patiently(func() error { return f.d.DeleteChannel(f.ctx, f.target, c) }) }
	if f.d.Traits().SharedChannels {
		f.readOnly("DeleteChannel", func() { WantError(f.t, remove(), contract.Conflict) })
		return
	}
	f.ok(remove())
	Equal(f.t, "channel", f.settled(name), driver.Channel{ID: name, Name: name})
	f.ok(remove())
	Equal(f.t, "channels", f.channels(), nil)
	f.ok(f.delete(v.ID, false))
}

func flushesNothing(f *fixture) {
	flusher, ok := f.d.(driver.Flusher)
	if !ok {
		f.t.Skip("not a Flusher")
	}
	c := f.release(f.newChannel(), f.publish(1))
	Equal(f.t, "calls", during(&f.wire.calls, func() { f.ok(flusher.Flush(f.ctx, f.target, c)) }), 0)
}
