package democmd

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/fatih/color"

	"github.com/magpie/magpie/forkjoin"
)

// maxColumns keeps a timeline readable on a very wide terminal.
const maxColumns = 120

// A look tells a state apart by its glyph alone; colour only helps.
type look struct {
	glyph  string
	colour color.Attribute
}

var looks = [...]look{
	forkjoin.Working:  {"█", color.FgGreen},
	forkjoin.Stealing: {"▒", color.FgYellow},
	forkjoin.Asleep:   {"·", color.Faint},
}

func paint(state forkjoin.State, cells int) string {
	return color.New(looks[state].colour).Sprint(strings.Repeat(looks[state].glyph, cells))
}

func legend(width int) string {
	var phrases []string
	for state, l := range looks {
		phrases = append(phrases, l.glyph+" "+forkjoin.State(state).String())
	}
	text := wrap(width, phrases...)
	for state, l := range looks {
		text = strings.Replace(text, l.glyph, paint(forkjoin.State(state), 1), 1)
	}
	return text
}

// wrap joins the phrases with spaces into lines of at most width, breaking only between phrases.
func wrap(width int, phrases ...string) string {
	text, line := "", phrases[0]
	for _, phrase := range phrases[1:] {
		if utf8.RuneCountInString(line+" "+phrase) > width {
			text, line = text+line+"\n", phrase
		} else {
			line += " " + phrase
		}
	}
	return text + line + "\n"
}

// timeline draws a row for each worker, ending in the share of the time that it worked.
func timeline(spans []forkjoin.Span, workers, width int) string {
	end, byWorker := time.Duration(1), map[int][]forkjoin.Span{}
	for _, span := range spans {
		end, workers = max(end, span.End), max(workers, span.Worker+1)
		byWorker[span.Worker] = append(byWorker[span.Worker], span)
	}
	digits := len(fmt.Sprint(workers - 1))
	columns := min(max(width-digits-len("  100%"), 1), maxColumns)
	var text strings.Builder
	for worker := range workers {
		states, worked := cells(byWorker[worker], end, columns)
		fmt.Fprintf(&text, "%*d ", digits, worker)
		for len(states) > 0 {
			run := 1
			for run < len(states) && states[run] == states[0] {
				run++
			}
			text.WriteString(paint(states[0], run))
			states = states[run:]
		}
		fmt.Fprintf(&text, " %3.0f%%\n", 100*float64(worked)/float64(end))
	}
	return text.String()
}

// cells gives the state to draw in each column. A search for work takes microseconds and would
// never fill a column, so it marks each one it touches. Otherwise the longer of work and rest wins.
func cells(spans []forkjoin.Span, end time.Duration, columns int) (states []forkjoin.State, worked time.Duration) {
	// Times are multiplied by columns, so that a column is exactly end long.
	scale := time.Duration(columns)
	working, stealing := make([]time.Duration, columns), make([]time.Duration, columns)
	for _, span := range spans {
		from, to := span.Start*scale, span.End*scale
		for i := from / end; i*end < to; i++ {
			overlap := min(to, (i+1)*end) - max(from, i*end)
			switch span.State {
			case forkjoin.Working:
				working[i] += overlap
			case forkjoin.Stealing:
				stealing[i] += overlap
			}
		}
		if span.State == forkjoin.Working {
			worked += span.End - span.Start
		}
	}
	states = make([]forkjoin.State, columns)
	for i := range states {
		switch {
		case stealing[i] > 0:
			states[i] = forkjoin.Stealing
		case 2*working[i] >= end:
			states[i] = forkjoin.Working
		default:
			states[i] = forkjoin.Asleep
		}
	}
	return states, worked
}
