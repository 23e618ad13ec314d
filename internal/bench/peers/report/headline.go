package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/magpie/magpie/internal/bench/measure"
	"github.com/magpie/magpie/internal/bench/peers/contest"
)

// tolerance is by how much the best pass may beat the worst, in a figure that counts as repeating.
const tolerance = 0.25

// A headline is a row or a mean in the README, with those of its comparisons that repeat.
type headline struct {
	suite, name string
	isMean      bool
	comparisons []comparison
}

// A comparison is the pair of times from the pass in which Magpie did worst beside one peer.
type comparison struct {
	target       contest.Target
	magpie, peer float64
}

func (c comparison) lead() float64 { return c.peer / c.magpie }

// headlines returns what the README shows, and the names of the figures that it leaves out because they did not repeat.
func (r *Record) headlines(suites []contest.Suite) (shown []headline, unsteady []string) {
	for _, suite := range suites {
		add := func(h headline, targets []contest.Target, times func(rows map[string]contest.Result, peer string) (_, _ float64, ok bool)) {
			for _, t := range targets {
				var passes []comparison
				for _, pass := range append([]figures{r.Results}, r.Repeats...) {
					if magpie, peer, ok := times(pass[suite.Name], t.Peer); ok {
						passes = append(passes, comparison{t, magpie, peer})
					}
				}
				slices.SortFunc(passes, func(a, b comparison) int { return cmp.Compare(a.lead(), b.lead()) })
				if n := len(passes); n > 1 && passes[n-1].lead() <= (1+tolerance)*passes[0].lead() {
					h.comparisons = append(h.comparisons, passes[0])
				} else if n > 0 {
					unsteady = append(unsteady, fmt.Sprintf("%s: %s: %s", suite.Title, h.name, outcomes(passes)))
				}
			}
			if len(h.comparisons) > 0 {
				shown = append(shown, h)
			}
		}
		for _, row := range suite.Rows {
			if row.Headline {
				add(headline{suite: suite.Title, name: row.Name}, row.Targets,
					func(rows map[string]contest.Result, peer string) (_, _ float64, ok bool) {
						return rows[row.Name].Against(peer)
					})
			}
		}
		for _, mean := range suite.Means {
			if mean.Headline {
				add(headline{suite: suite.Title, name: "geometric mean of " + mean.Group, isMean: true}, []contest.Target{mean.Target},
					func(rows map[string]contest.Result, _ string) (_, _ float64, ok bool) {
						return mean.Times(suite.Rows, rows)
					})
			}
		}
	}
	return shown, unsteady
}

func outcomes(comparisons []comparison) string {
	var words []string
	for _, c := range comparisons {
		words = append(words, c.target.Outcome(c.magpie, c.peer))
	}
	return strings.Join(words, ", ")
}

// readme returns the README's block of figures.
func (r *Record) readme(headlines []headline, charts map[string]*chart) string {
	lines := [][]string{{"Work", "Magpie's time", "Magpie's speed"}}
	versions := map[string]bool{}
	for _, h := range headlines {
		var slowest float64
		for _, c := range h.comparisons {
			slowest = max(slowest, c.magpie)
			if name, ok := r.versionOf(c.target.Peer); ok {
				versions[name] = true
			}
		}
		took := measure.Time(slowest)
		if h.isMean {
			took = ""
		}
		lines = append(lines, []string{h.suite + ": " + h.name, took, outcomes(h.comparisons)})
	}
	var p page
	if charts[headlineChart] != nil {
		p.paragraph("![Magpie's speed beside each peer](docs/%s)", chartPath(headlineChart))
	}
	p.table(lines)
	p.paragraph("Each figure is the worst of separate passes of `make bench` that agreed within %.0f%%, on %v. The peers are %s. "+
		"[Performance](docs/%s) has the method and the losses, and [Results](docs/%s) has every row.",
		100*tolerance, r.Machine, strings.Join(append(slices.Sorted(maps.Keys(versions)), "Go's own library"), ", "), methodPage, resultsPage)
	return p.String()
}

// versionOf returns the name and version of the software behind a contestant.
func (r *Record) versionOf(contestant string) (string, bool) {
	for _, name := range []string{contestant, Library(contestant)} {
		if version, ok := r.Versions[name]; ok {
			return name + " " + version, true
		}
	}
	return "", false
}

// Library returns the first word of a contestant's name, which names its library: "rill" for "rill.Map".
func Library(contestant string) string {
	if end := strings.IndexAny(contestant, " .,"); end >= 0 {
		return contestant[:end]
	}
	return contestant
}
