// Table prints how Magpie scales on the model of package simulate. Built without
// the simulate tag, it times the same programs on two real cores instead.
package main

import (
	"encoding/json"
	"os"
)

// A curve is a row's speed-up at each of some core counts.
type curve struct {
	Name     string
	Cores    []int
	Speedups []float64
}

func save(file string, curves []curve) error {
	text, err := json.Marshal(curves)
	if err != nil {
		return err
	}
	return os.WriteFile(file, text, 0o644)
}
