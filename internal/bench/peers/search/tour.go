package search

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/magpie/magpie/forkjoin"
)

const mostCities = 16

type cities struct {
	Record
	count    int
	distance [mostCities][mostCities]int
	nearest  [mostCities][]int // the other cities, nearest first
	cheapest [mostCities]int   // the distance to the nearest
}

// Tour is the travelling salesman's problem for up to 16 random points, with a
// branch for each city left. A tour's score is its length, negated.
func Tour(count int, seed uint64) Problem {
	random := rand.New(rand.NewPCG(seed, uint64(count)))
	var x, y []float64
	for range count {
		x, y = append(x, 1000*random.Float64()), append(y, 1000*random.Float64())
	}
	c := &cities{count: count}
	root := path{cities: c, visited: 1}
	for i := range count {
		for j := range count {
			if c.distance[i][j] = int(math.Hypot(x[i]-x[j], y[i]-y[j])); j != i {
				c.nearest[i] = append(c.nearest[i], j)
			}
		}
		slices.SortFunc(c.nearest[i], func(a, b int) int { return cmp.Compare(c.distance[i][a], c.distance[i][b]) })
		c.cheapest[i] = c.distance[i][c.nearest[i][0]]
		root.bound -= c.cheapest[i]
	}
	return Problem{
		Record: &c.Record, Optimum: c.optimum(),
		OnMagpie:     func(w *forkjoin.Worker) { travelOnMagpie(w, root) },
		OnGoroutines: func(cutoff int) { travelOnGoroutines(root, cutoff) },
		Serially:     func() { travelSerially(root) },
	}
}

// optimum is Held and Karp's.
func (c *cities) optimum() int64 {
	home := make([][mostCities]int, 1<<c.count) // the shortest way, by the cities visited and the last of them
	home[len(home)-1] = c.distance[0]
	for visited := len(home) - 2; visited > 0; visited-- {
		for at := range c.count {
			home[visited][at] = math.MaxInt
			for next := range c.count {
				if visited>>next&1 == 0 {
					home[visited][at] = min(home[visited][at], c.distance[at][next]+home[visited|1<<next][next])
				}
			}
		}
	}
	return -int64(home[1][0])
}

// A path starts at city 0.
type path struct {
	*cities
	at, visited int
	bound       int // its score, were each city not yet left to be left by its cheapest road
}

func (p path) boundVia(next int) int { return p.bound + p.cheapest[p.at] - p.distance[p.at][next] }

// branches records a whole tour, or appends the next steps that could beat the best one.
func (p path) branches(to []path) []path {
	best := p.Best()
	if best >= p.enough || int64(p.bound) <= best {
		return nil
	}
	if p.visited == 1<<p.count-1 {
		p.offer(int64(p.boundVia(0)))
		return nil
	}
	for _, next := range p.nearest[p.at] {
		if p.visited>>next&1 == 0 {
			bound := p.boundVia(next)
			if int64(bound) <= best {
				break
			}
			to = append(to, path{p.cities, next, p.visited | 1<<next, bound})
		}
	}
	return to
}

func travelOnMagpie(w *forkjoin.Worker, p path) {
	var room [mostCities]path
	forkjoin.Each(w, travelOnMagpie, p.branches(room[:0]))
}

func travelSerially(p path) {
	var room [mostCities]path
	for _, branch := range p.branches(room[:0]) {
		travelSerially(branch)
	}
}

func travelOnGoroutines(p path, cutoff int) {
	if cutoff == 0 {
		travelSerially(p)
	} else if branches := p.branches(nil); len(branches) > 0 {
		var others sync.WaitGroup
		for _, branch := range branches[1:] {
			others.Go(func() { travelOnGoroutines(branch, cutoff-1) })
		}
		travelOnGoroutines(branches[0], cutoff-1)
		others.Wait()
	}
}
