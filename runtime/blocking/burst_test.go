package blocking_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/runtime/blocking"
)

// On a clock that stands still every task is part of a burst, in which most are
// accepted without the lock. A pool with an observer never does that.
func TestABurstChangesNeitherWhatIsAcceptedNorWhatStartsNext(t *testing.T) {
	for seed := range uint64(6) {
		observed := historyOf(t, seed, blocking.Observer(func(blocking.Observation) {}))
		require.Equal(t, observed, historyOf(t, seed), "seed %d", seed)
	}
}

// historyOf submits and ends tasks at random, and lists what was refused and what started after each step.
func historyOf(t *testing.T, seed uint64, opts ...blocking.Option) (history []string) {
	inBubble(t, 1+int(seed%3), 12, func(t *testing.T, p *fixture) {
		random := rand.New(rand.NewPCG(seed, 0))
		var mu sync.Mutex
		var running []int
		ends := map[int]chan struct{}{}
		defer func() {
			for _, end := range ends {
				close(end)
			}
		}()
		for step := range 2000 {
			// Stretches that fill the queue alternate with ones that empty it, and those with options with plain ones.
			if len(running) > 0 && random.IntN(10) < 3+4*(step/50%2) {
				i := random.IntN(len(running))
				id := running[i]
				running = slices.Delete(running, i, i+1)
				close(ends[id])
				delete(ends, id)
			} else {
				var options []blocking.TaskOption
				if step/200%3 != 0 {
					key, priority := blocking.Key(strconv.Itoa(random.IntN(3))), blocking.Priority(random.IntN(3)-1)
					options = [][]blocking.TaskOption{nil, {key}, {priority}, {key, priority}}[random.IntN(4)]
				}
				end := make(chan struct{})
				ends[step] = end
				err := p.TryGo(context.Background(), func(context.Context) {
					mu.Lock()
					running = append(running, step)
					mu.Unlock()
					<-end
				}, options...)
				history = append(history, fmt.Sprint(step, " submitted: ", err))
			}
			synctest.Wait()
			slices.Sort(running)
			history = append(history, fmt.Sprint(step, " running: ", running))
		}
	}, opts...)
	return history
}
