// Scaling draws the simulator's curves. It reads them as JSON from standard input,
// and writes the chart to the file that its argument names.
package main

import (
	"encoding/json"
	"log"
	"os"

	"github.com/magpie/magpie/internal/bench/peers/report"
)

func main() {
	var curves []report.Curve
	if err := json.NewDecoder(os.Stdin).Decode(&curves); err != nil {
		log.Fatal(err)
	}
	if len(os.Args) != 2 || len(curves) == 0 {
		log.Fatal("usage: scaling CHART.svg < CURVES.json")
	}
	if err := report.SaveScaling(curves, os.Args[1]); err != nil {
		log.Fatal(err)
	}
}
