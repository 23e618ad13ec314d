package blocking_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/internal/check/pooltest"
	"github.com/magpie/magpie/runtime/blocking"
)

type action int

const (
	offer     action = iota // TryGo; answers with its error
	finish                  // a task ends, and frees room
	resize                  // the queue gets a new length
	closePool               // Close
	look                    // Stats; answers with the tasks held
)

type request struct {
	action action
	queue  int
}

type admission struct {
	held, queue int
	closed      bool
}

// admissionModel is what a pool must look like from outside, one operation at a time.
func admissionModel(workers int, start admission) porcupine.Model {
	return porcupine.Model{
		Init: func() any { return start },
		Step: func(state, input, output any) (bool, any) {
			s, r := state.(admission), input.(request)
			switch r.action {
			case offer:
				var want error
				switch {
				case s.closed:
					want = blocking.ErrClosed
				case s.held >= workers+s.queue:
					want = blocking.ErrFull
				default:
					s.held++
				}
				got, _ := output.(error)
				return errors.Is(got, want), s
			case finish:
				s.held--
			case resize:
				s.queue = r.queue
			case closePool:
				s.closed = true
			case look:
				return output == s.held, s
			}
			return s.held >= 0, s
		},
	}
}

// recordAdmission drives a pool that already holds some tasks from several goroutines.
func recordAdmission(t *testing.T, seed uint64, workers int, start admission) []porcupine.Operation {
	p := newFixture(t, workers, start.queue)
	var clock atomic.Int64
	var history pooltest.Log[porcupine.Operation]
	record := func(r request, do func() any) {
		called := clock.Add(1)
		output := do()
		history.Add(porcupine.Operation{Input: r, Call: called, Output: output, Return: clock.Add(1)})
	}

	// Receiving from this ends one running task.
	running := make(chan struct{})
	task := func(context.Context) {
		select {
		case running <- struct{}{}:
		case <-p.gate:
		}
	}
	for range start.held {
		p.mustGo(task)
	}
	var clients sync.WaitGroup
	clients.Go(func() {
		for ended := range uint64(min(start.held, 8)) {
			record(request{action: finish}, func() any {
				<-running
				for p.Stats().Completed == ended {
					runtime.Gosched()
				}
				return nil
			})
		}
	})
	for client := range uint64(3) {
		clients.Go(func() {
			random := rand.New(rand.NewPCG(seed, client))
			for range 25 {
				runtime.Gosched()
				switch n := random.IntN(100); {
				case n < 80:
					record(request{action: offer}, func() any { return p.TryGo(t.Context(), task) })
				case n < 90:
					queue := max(0, start.queue+random.IntN(30)-10)
					record(request{resize, queue}, func() any { return p.Resize(workers, queue) })
				case n < 99:
					record(request{action: look}, func() any { s := p.Stats(); return s.Active + s.Queued })
				default:
					record(request{action: closePool}, func() any { p.Close(); return nil })
				}
			}
		})
	}
	clients.Wait()
	return history.All()
}

func TestAdmissionIsLinearizable(t *testing.T) {
	for seed := range uint64(100) {
		// On the fake clock 300 tasks are a burst, after which admission is lock-free.
		workers, start := 1+int(seed%3), []admission{{held: 1}, {held: 4, queue: 6}, {held: 300, queue: 320}}[seed/3%3]
		synctest.Test(t, func(t *testing.T) {
			history := recordAdmission(t, seed, workers, start)
			require.True(t, porcupine.CheckOperations(admissionModel(workers, start), history), "seed %d", seed)
		})
	}
}

func TestAdmissionModelRefusesOneTaskTooMany(t *testing.T) {
	twoAccepted := []porcupine.Operation{{Input: request{}, Call: 1, Return: 4}, {Input: request{}, Call: 2, Return: 3}}
	require.True(t, porcupine.CheckOperations(admissionModel(2, admission{}), twoAccepted))
	require.False(t, porcupine.CheckOperations(admissionModel(1, admission{}), twoAccepted))
}
