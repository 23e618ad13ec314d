package explore

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// A Schedule lists where a run departs from the usual choice, which is to go on
// with the same thread if it can run, and else with the oldest that can. After
// Pass it is the next that can.
type Schedule []Switch

// Switch says which thread runs at a step.
type Switch struct{ Step, Thread int }

func (s Schedule) String() string {
	words := []string{"0:0"}
	for _, sw := range s {
		words = append(words, fmt.Sprintf("%d:%d", sw.Step, sw.Thread))
	}
	return strings.Join(words, ",")
}

func parseSchedule(text string) (s Schedule, err error) {
	for word := range strings.SplitSeq(text, ",") {
		var sw Switch
		if _, err := fmt.Sscanf(word, "%d:%d", &sw.Step, &sw.Thread); err != nil {
			return nil, fmt.Errorf("schedule entry %q is not step:thread: %w", word, err)
		}
		s = append(s, sw)
	}
	return s, nil
}

func (s Schedule) choose(step, usual int, _ []int) int {
	if i := slices.IndexFunc(s, func(sw Switch) bool { return sw.Step == step }); i >= 0 {
		return s[i].Thread
	}
	return usual
}

// Failure is a schedule under which a scenario panicked, deadlocked or never ended.
type Failure struct {
	Schedule Schedule
	Cause    error
}

// Exhaust runs scenario under every schedule that stops a thread that could have
// gone on at most the given number of times. It returns how many it ran.
func Exhaust(preemptions int, scenario func()) (runs int, _ *Failure) {
	return exhaust(nil, preemptions, scenario)
}

func exhaust(prefix Schedule, preemptions int, scenario func()) (runs int, _ *Failure) {
	type branch struct {
		Switch
		cost int
	}
	var branches []branch
	r := new(run)
	r.choose = func(step, usual int, options []int) int {
		if len(prefix) > 0 && step <= prefix[len(prefix)-1].Step {
			return prefix.choose(step, usual, options)
		}
		cost := 0
		if slices.Contains(options, r.current.id) {
			cost = 1
		}
		for _, id := range options {
			if id != usual && cost <= preemptions {
				branches = append(branches, branch{Switch{step, id}, cost})
			}
		}
		return usual
	}
	if err := r.execute(scenario); err != nil {
		return 1, &Failure{r.taken, err}
	}
	runs = 1
	for _, b := range branches {
		n, failure := exhaust(append(slices.Clip(prefix), b.Switch), preemptions-b.cost, scenario)
		if runs += n; failure != nil {
			return runs, failure
		}
	}
	return runs, nil
}

// Sample runs scenario under one random schedule for each seed below runs.
func Sample(runs int, scenario func()) *Failure {
	for seed := range uint64(runs) {
		random := rand.New(rand.NewPCG(seed, 0))
		meanBurst := 2 << random.IntN(6)
		r := &run{choose: func(_, usual int, options []int) int {
			if random.IntN(meanBurst) > 0 {
				return usual
			}
			return options[random.IntN(len(options))]
		}}
		if err := r.execute(scenario); err != nil {
			return &Failure{r.taken, err}
		}
	}
	return nil
}

// Replay runs scenario under one schedule, and returns a line for each step.
func Replay(s Schedule, scenario func()) (steps string, err error) {
	r := &run{choose: s.choose, log: new(strings.Builder)}
	err = r.execute(scenario)
	return r.log.String(), err
}

// Check runs scenario under every schedule with up to two preemptions, and under
// EXPLORE_RUNS random ones (3,000 by default). With EXPLORE_SCHEDULE set, it
// replays that schedule instead.
func Check(t *testing.T, scenario func()) {
	t.Helper()
	if text := os.Getenv("EXPLORE_SCHEDULE"); text != "" {
		s, err := parseSchedule(text)
		require.NoError(t, err)
		steps, err := Replay(s, scenario)
		t.Log("\n" + steps)
		require.NoError(t, err)
		return
	}
	samples, err := strconv.Atoi(cmp.Or(os.Getenv("EXPLORE_RUNS"), "3000"))
	require.NoError(t, err, "EXPLORE_RUNS")

	runs, failure := Exhaust(2, scenario)
	if failure == nil {
		failure = Sample(samples, scenario)
	}
	if failure != nil {
		t.Fatalf("%v\nto replay it step by step, in this package:\nEXPLORE_SCHEDULE=%v go test -tags explore -run '^%s$'",
			failure.Cause, failure.Schedule, t.Name())
	}
	t.Logf("%d schedules with up to two preemptions, and %d random ones", runs, samples)
}

// T lets testify's assertions fail a run, from any of its threads.
var T require.TestingT = panicker{}

type panicker struct{}

func (panicker) Errorf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }
func (panicker) FailNow()                          {}
