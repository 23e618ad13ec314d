package sizing_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/sizing"
)

func ExamplePredict() {
	step := func(*forkjoin.Worker) { time.Sleep(10 * time.Millisecond) }
	prediction, err := sizing.Predict(context.Background(), func(w *forkjoin.Worker) error {
		step(w)
		forkjoin.Do(w, step, step, step)
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	// Four steps of work, of which two must run in turn: no machine is more than twice as fast.
	fmt.Println(prediction.Forks, "forks; a serial part dominates:", prediction.SerialDominates())
	// Output: 2 forks; a serial part dominates: true
}
