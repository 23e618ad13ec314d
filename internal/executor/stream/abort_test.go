package stream_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/internal/executor/stream"
	"github.com/magpie/magpie/internal/sched"
)

// absentCrew counts the workers that it is asked for, and sends none.
type absentCrew struct{ hires int }

func (*absentCrew) Width() int           { return 4 }
func (c *absentCrew) Hire(*sched.Worker) { c.hires++ }
func (*absentCrew) Rest(wait func())     { wait() }

// Abort may come from a goroutine that nobody waits for, so by the time it hired
// somebody the crew could have gone.
func TestAnAbortHiresNobodyWhileTheConsumerMaps(t *testing.T) {
	calls, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	crew, hiresByAbort := new(absentCrew), -1
	var s *stream.Stream[int, int]
	mapOne := func() bool {
		mapped, _ := s.Work(calls, nil, func(context.Context, int) (int, error) {
			for left := 0; left < crew.hires; left++ {
				require.False(t, s.Stay(), "the consumer has taken the only item")
			}
			crew.hires = 0
			s.Abort(nil)
			hiresByAbort = crew.hires
			return 0, nil
		}, 0)
		return mapped
	}
	config := stream.Config{Crew: crew, MapOne: mapOne, KeepsPlace: true, Calls: calls, Cancel: cancel}
	s = stream.New[int](t.Context(), config, func(int, error) bool { return true })
	s.Consume(stream.Seq(upTo(1)))
	require.Zero(t, hiresByAbort)
}
