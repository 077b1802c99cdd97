package engine_test

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"imprint/internal/kind"
	"imprint/shared/contract"
	"imprint/shared/internal/driver"
	"imprint/shared/internal/engine"
)

func baking(text, channel, alarm string) request {
	return request{Document: &text, Channel: channel, Settings: settings{Alarms: []string{alarm}, BakeMinutes: new(600)}}
}

// bakeMany has n targets bake their second version, each under an alarm of its name.
func bakeMany(w *world, n int) {
	for i := range n {
		name := fmt.Sprint("api", i)
		w.alarms.Set(name, false)
		for _, r := range []request{publish("good", "prod"), baking("bad", "prod", name)} {
			r.Target = w.named(name).Key()
			w.do(r)
		}
	}
}

func TestReadsAndDryRunsWriteNothing(t *testing.T) {
	inWorld(t, kind.RestAPI, func(w *world) {
		w.alarms.Set("errors", false)
		w.do(publish("1", "prod"))
		w.do(baking("2", "prod", "errors"))
		w.alarms.Set("errors", true)
		w.intercept(func(_ context.Context, operation string, write bool, effect func() error) error {
			if write {
				t.Errorf("%s was called", operation)
			}
			return effect()
		})
		for _, r := range []request{
			{Action: contract.Status}, {Action: contract.History}, {Action: contract.Show}, {Action: contract.History, Target: everyTarget},
			{Document: new("3"), Channel: "prod", DryRun: true}, {Action: contract.Rollback, Channel: "prod", DryRun: true},
			{Action: contract.Hold, DryRun: true}, {Action: contract.Prune, DryRun: true}, {Action: contract.Retire, DryRun: true},
		} {
			ask[any](w, r)
		}
	})
}

func TestATickHeedsEveryAlarmFirstAndLooksAtAFew(t *testing.T) {
	inWorld(t, kind.RestAPI, func(w *world) {
		bakeMany(w, 60)
		idle := w.record(func() { w.minutes(1) })
		equal(t, "commits, reads of alarms and of channels",
			[]int{count(idle, "Commit"), count(idle, "DescribeAlarms"), count(idle, "Channel")}, []int{0, 1, 20})

		w.alarms.Set("api57", true)
		calls := w.record(func() { w.minutes(1) })
		equal(t, "the stage", w.serving(w.named("api57"), "prod"), "good")
		equal(t, "channels read before it moved", count(calls[:slices.Index(calls, "Move")], "Channel"), 1)
	})
}

func TestEveryRestingReleaseIsComparedWithAWSInTurn(t *testing.T) {
	inWorld(t, kind.RestAPI, func(w *world) {
		bakeMany(w, 50)
		for i := range 50 {
			_ = w.service.Move(w.t.Context(), w.named(fmt.Sprint("api", i)), driver.Channel{ID: "prod"}, driver.Move{Version: "1"})
		}
		w.minutes(5)
		equal(t, "releases that were found moved back", len(w.bus.Sent(contract.EventReleaseRolledBack)), 50)
	})
}

func TestARollbackGoesBeforeABacklog(t *testing.T) {
	inWorld(t, kind.RestAPI, func(w *world) {
		w.do(publish("1", "prod"))
		w.do(publish("2", "prod"))
		for i := range 10 {
			_, err := w.accept(w.t.Context(), fmt.Sprint(i), time.Now(), publish(fmt.Sprint("next", i), "staging"))
			equal(t, "accepting", err, nil)
			time.Sleep(time.Second)
		}
		calls := w.record(func() { w.do(request{Action: contract.Rollback, Channel: "prod"}) })
		equal(t, "prod, and the versions made meanwhile", []any{w.serving(w.target, "prod"), count(calls, "Create")}, []any{"1", 0})
		calls = w.record(func() { w.minutes(1) })
		equal(t, "staging, its moves and the versions",
			[]any{w.serving(w.target, "staging"), count(calls, "Move"), count(calls, "Create")}, []any{"next9", 1, 10})
	})
}

func TestABacklogEndsOnTheNewestRequestThatIsNotRefused(t *testing.T) {
	inWorld(t, kind.RestAPI, func(w *world) {
		for i, r := range []request{publish("1", "prod"), publish("2", "prod"), baking("3", "prod", "missing")} {
			_, err := w.accept(w.t.Context(), fmt.Sprint(i), time.Now(), r)
			equal(t, "accepting", err, nil)
			time.Sleep(time.Second)
		}
		calls := w.record(func() { w.minutes(1) })
		equal(t, "prod and its moves", []any{w.serving(w.target, "prod"), count(calls, "Move")}, []any{"2", 1})
	})
}

func TestAWayBackInterruptsANeighbourWhichThenFinishes(t *testing.T) {
	inWorld(t, kind.AppConfig, func(w *world) {
		other := w.named("other")
		w.do(publish("good", "prod"))
		w.do(publish("bad", "prod"))
		w.do(request{Target: other.Key(), Document: new("slow"), Channel: "prod", Settings: settings{Strategy: new("slow")}})
		began := time.Now()
		w.do(request{Action: contract.Rollback, Channel: "prod", Wait: true})
		equal(t, "back within a minute", []any{w.serving(w.target, "prod"), time.Since(began) < time.Minute}, []any{"good", true})
		w.minutes(63)
		equal(t, "the neighbour", w.serving(other, "prod"), "slow")
		equal(t, "failures", len(w.bus.Sent(contract.EventReleaseFailed)), 0)
	})
}

func TestAWayBackThatAWSKeepsFailingIsAnnounced(t *testing.T) {
	inWorld(t, kind.RestAPI, func(w *world) {
		w.do(publish("1", "prod"))
		w.do(publish("2", "prod"))
		heal := w.failing("Move", errDown)
		w.refuses(request{Action: contract.Rollback, Channel: "prod"}, contract.Unavailable, "the request is accepted")
		w.minutes(3)
		told := func(detailType string) int { return len(w.bus.Sent(detailType)) }
		equal(t, "waits and rollbacks told", []int{told(contract.EventReleaseWaiting), told(contract.EventReleaseRolledBack)}, []int{1, 0})
		equal(t, "it counts as stuck", w.metrics.Last("OldestWorkSeconds") >= 180, true)
		heal()
		w.minutes(1)
		equal(t, "prod", w.serving(w.target, "prod"), "1")
	})
}

func TestAnImportWithNoAnswerHoldsUpOnlyTheNextVersion(t *testing.T) {
	inWorld(t, kind.RestAPI, func(w *world) {
		w.do(publish("1", "prod"))
		w.do(publish("2", "prod"))
		heal := w.failing("Import", errNoAnswer)
		w.refuses(publish("3", "staging"), contract.Unavailable, "no answer")
		heal()
		lost := time.Now()
		w.do(request{Action: contract.Rollback, Channel: "prod"})
		equal(t, "the rollback waited", time.Since(lost) > time.Second, false)
		w.do(publish("4", "dev"))
		equal(t, "the next import waited out the doubt", time.Since(lost) >= 59*time.Second, true)
	})
}

func TestARollbackIsAnsweredWhileTheBusIsDown(t *testing.T) {
	inWorld(t, kind.RestAPI, func(w *world) {
		w.do(publish("1", "prod"))
		w.do(publish("2", "prod"))
		heal := w.failing("PutEvents", errDown)
		back := w.do(request{Action: contract.Rollback, Channel: "prod"})
		equal(t, "state and warnings", []any{back.State, len(back.Warnings)}, []any{contract.Live, 1})
		heal()
		w.minutes(1)
		equal(t, "events", len(w.bus.Sent(contract.EventReleaseRolledBack)), 1)
	})
}

func TestAHoldStopsAReleaseWhoseMoveNeverReachedAWS(t *testing.T) {
	inWorld(t, kind.RestAPI, func(w *world) {
		w.do(publish("1", "prod"))
		heal := w.failing("Move", errDown)
		w.refuses(publish("2", "prod"), contract.Unavailable, "accepted")
		ask[contract.HoldResult](w, request{Action: contract.Hold, Target: everyTarget})
		heal()
		w.minutes(90)
		equal(t, "under the hold", []any{w.serving(w.target, "prod"), w.metrics.Last("OldestWorkSeconds")}, []any{"1", 0.0})
		ask[contract.HoldResult](w, request{Action: contract.Unhold, Target: everyTarget})
		w.minutes(1)
		equal(t, "after it", w.serving(w.target, "prod"), "2")
	})
}

func TestALateUnholdLiftsNoNewerHold(t *testing.T) {
	inWorld(t, kind.RestAPI, func(w *world) {
		made := time.Now()
		ask[contract.HoldResult](w, request{Action: contract.Hold, Channel: "prod", Description: "incident"})
		equal(t, "delivery", w.background(w.t.Context(), func(ctx context.Context) ([]engine.Task, error) {
			return w.accept(ctx, "late", made, request{Action: contract.Unhold, Channel: "prod"})
		}), nil)
		w.refuses(publish("1", "prod"), contract.Conflict, "incident")
	})
}

func TestAPromotionFillsTheNewestSourceOfItsVersion(t *testing.T) {
	inWorld(t, kind.RestAPI, func(w *world) {
		w.do(publish("call test", "staging"))
		for channel, value := range map[string]string{"staging": "test", "prod": "live"} {
			r := request{Action: contract.Configure, Channel: channel, Settings: settings{Variables: contract.Variables{"f": value}}}
			ask[contract.ConfigureResult](w, r)
		}
		equal(t, "the same document from a template is new", w.do(publish("call ${f}", "staging")).Created, false)
		w.do(request{Action: contract.Release, Channel: "prod", FromChannel: "staging"})
		equal(t, "prod", w.serving(w.target, "prod"), "call live")
	})
}

func TestPastALimitARequestIsRefusedAndARollbackIsNot(t *testing.T) {
	inWorld(t, kind.RestAPI, func(w *world) {
		w.do(publish("1", "prod"))
		w.do(publish("2", "prod"))
		heal := w.failing("PutParameter", contract.Errorf(contract.Conflict, "a quota is reached"))
		equal(t, "warnings of the first", len(w.do(publish("2", "staging")).Warnings), 1)
		w.refuses(publish("2", "dev"), contract.Conflict, "a quota is reached")
		w.do(request{Action: contract.Rollback, Channel: "prod"})
		heal()
		ask[contract.RetireResult](w, request{Action: contract.Retire, Channel: "staging"})
		w.do(publish("2", "dev"))

		tx, err := w.Ledger.Open(w.t.Context(), w.target)
		equal(t, "open", err, nil)
		for i := len(tx.Channels); i < 500; i++ {
			tx.State.Track(driver.Channel{ID: fmt.Sprint("pr", i)}).Managed = true
		}
		equal(t, "close", tx.Close(w.t.Context()), nil)
		w.refuses(publish("2", "another"), contract.Conflict, "500 channels")
		w.do(publish("3", "prod"))
	})
}

func TestHistorySinceFindsALongReleaseAndReadsLittleElse(t *testing.T) {
	inWorld(t, kind.RestAPI, func(w *world) {
		for i := range 120 {
			w.do(publish(fmt.Sprint(i%2), "dev"))
		}
		w.do(publish("0", "prod"))
		long := w.do(request{Document: new("1"), Channel: "prod", Settings: settings{BakeMinutes: new(5)}})
		w.do(publish("0", "dev"))
		w.minutes(1)
		since := time.Now()
		w.minutes(5)
		for _, target := range []string{"", everyTarget} {
			var h contract.HistoryResult
			calls := w.record(func() {
				h = ask[contract.HistoryResult](w, request{Action: contract.History, Target: target, Since: &since, Limit: 5})
			})
			if len(h.Releases) != 1 || h.Releases[0].ReleaseID != *long.ReleaseID || count(calls, "Query") > 4 {
				t.Errorf("got %+v in the calls %v", h.Releases, calls)
			}
		}
	})
}

func TestThePagesOfAPruneListEachVersionOnce(t *testing.T) {
	inWorld(t, kind.AppConfig, func(w *world) {
		for i := range 10 {
			w.do(request{Target: w.named(fmt.Sprint("p", i%2)).Key(), Document: new(fmt.Sprint(i))})
		}
		for _, dry := range []bool{true, false} {
			r := request{Action: contract.Prune, Target: everyTarget, DryRun: dry, Limit: 3, Settings: settings{Keep: new(4), KeepDays: new(0)}}
			var deleted, kept int
			for more := true; more; {
				page := ask[contract.PruneResult](w, r)
				deleted, kept = deleted+len(page.Deleted), kept+len(page.Kept)
				r.Cursor, more = *cmp.Or(page.NextCursor, new("")), page.NextCursor != nil
			}
			equal(t, "deleted and kept", []int{deleted, kept}, []int{2, 8})
		}
	})
}

func TestAnEventWaitsOutAThrottleBeforeAndAfterItsAcceptance(t *testing.T) {
	inWorld(t, kind.RestAPI, func(w *world) {
		began := time.Now()
		w.intercept(func(_ context.Context, operation string, _ bool, effect func() error) error {
			if waited := time.Since(began); operation == "Channel" && waited < 10*time.Second || operation == "Move" && waited < 30*time.Second {
				return errThrottled
			}
			return effect()
		})
		equal(t, "delivery", w.background(w.t.Context(), func(ctx context.Context) ([]engine.Task, error) {
			return w.accept(ctx, "event", began, publish("1", "prod"))
		}), nil)
		equal(t, "prod", w.serving(w.target, "prod"), "1")
	})
}
