//go:build !simulate

package main

import (
	"flag"
	"log"
	"regexp"
	"runtime"
	"slices"
	"sync"
	"time"
)

type waitGroup = sync.WaitGroup

func main() {
	names := regexp.MustCompile("")
	flag.TextVar(names, "run", names, "run only the rows whose names match this `regexp`")
	saveAs := flag.String("json", "real.json", "write the speed-ups to this `file`")
	flag.Parse()

	var curves []curve
	for _, r := range rows {
		if names.MatchString(r.name) {
			curves = append(curves, curve{r.name, []int{2}, []float64{gainFromSecondCore(r.program)}})
		}
	}
	if err := save(*saveAs, curves); err != nil {
		log.Fatal(err)
	}
}

// gainFromSecondCore returns the median ratio of pairs of runs.
func gainFromSecondCore(program func()) float64 {
	const fewestPairs, budget = 3, 300 * time.Millisecond
	var ratios []float64
	for start := time.Now(); len(ratios) < fewestPairs || time.Since(start) < budget; {
		ratios = append(ratios, secondsOn(1, program)/secondsOn(2, program))
	}
	slices.Sort(ratios)
	return ratios[len(ratios)/2]
}

func secondsOn(cores int, program func()) float64 {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
	start := time.Now()
	program()
	return time.Since(start).Seconds()
}
