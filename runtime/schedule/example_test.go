package schedule_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/magpie/magpie/runtime/blocking"
	"github.com/magpie/magpie/runtime/schedule"
)

func Example() {
	ctx := context.Background()
	pool, _ := blocking.New(2, 8)
	defer pool.Close()

	scheduler := schedule.New(pool)
	beats := make(chan struct{})
	heartbeat, err := scheduler.AtFixedRate(ctx, time.Millisecond, func(ctx context.Context) error {
		select {
		case beats <- struct{}{}:
		case <-ctx.Done():
		}
		return nil
	}, schedule.Label("heartbeat"))
	if err != nil {
		log.Fatal(err)
	}
	<-beats
	<-beats
	heartbeat.Cancel()
	fmt.Println(scheduler.Shutdown(ctx), heartbeat.Err())
	// Output: <nil> context canceled
}
