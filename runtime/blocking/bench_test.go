package blocking_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/magpie/magpie/runtime/blocking"
)

func eachShape(b *testing.B, submit func(*blocking.Pool) error, opts ...blocking.Option) {
	for _, workers := range []int{2, 64, 10_000} {
		for _, shape := range [][2]int{{1, 1024}, {100, 1024}, {1, 16}, {100, 16}, {100, 0}} {
			submitters, queue := shape[0], shape[1]
			b.Run(fmt.Sprintf("workers=%d/submitters=%d/queue=%d", workers, submitters, queue), func(b *testing.B) {
				b.ReportAllocs()
				p, err := blocking.New(workers, queue, opts...)
				if err != nil {
					b.Fatal(err)
				}
				var running sync.WaitGroup
				for range submitters {
					running.Go(func() {
						for range b.N / submitters {
							if err := submit(p); err != nil {
								b.Error(err)
							}
						}
					})
				}
				running.Wait()
				if err := p.Shutdown(context.Background()); err != nil {
					b.Fatal(err)
				}
			})
		}
	}
}

func BenchmarkGo(b *testing.B) {
	eachShape(b, func(p *blocking.Pool) error { return p.Go(context.Background(), func(context.Context) {}) })
}

func BenchmarkGoWithAnObserver(b *testing.B) {
	eachShape(b, func(p *blocking.Pool) error { return p.Go(context.Background(), nothing) }, blocking.Observer(func(blocking.Observation) {}))
}

func BenchmarkCall(b *testing.B) {
	eachShape(b, func(p *blocking.Pool) error {
		_, err := blocking.Call(context.Background(), p, func(context.Context) (int, error) { return 1, nil })
		return err
	})
}

func BenchmarkGoWithKeys(b *testing.B) {
	keys := make([]blocking.TaskOption, 10_000)
	for i := range keys {
		keys[i] = blocking.Key(fmt.Sprint(i))
	}
	eachShape(b, func(p *blocking.Pool) error {
		return p.Go(context.Background(), func(context.Context) {}, keys[rand.N(len(keys))])
	})
}

func BenchmarkAcquire(b *testing.B) {
	eachShape(b, func(p *blocking.Pool) error {
		release, err := p.Acquire(context.Background())
		if err == nil {
			release()
		}
		return err
	})
}

func BenchmarkForEach(b *testing.B) {
	p, _ := blocking.New(2, 1024)
	defer p.Close()
	if err := blocking.ForEach(context.Background(), p, make([]struct{}, b.N), func(context.Context, int, struct{}) error { return nil }); err != nil {
		b.Fatal(err)
	}
}

func BenchmarkGoWithPriorities(b *testing.B) {
	priorities := []blocking.TaskOption{blocking.Priority(-1), blocking.Priority(0), blocking.Priority(1), blocking.Priority(2)}
	eachShape(b, func(p *blocking.Pool) error {
		return p.Go(context.Background(), nothing, priorities[rand.N(len(priorities))])
	})
}

func BenchmarkGoWithManyContexts(b *testing.B) {
	contexts := make([]context.Context, 100)
	for i := range contexts {
		contexts[i] = context.WithValue(context.Background(), key{}, i)
	}
	eachShape(b, func(p *blocking.Pool) error {
		return p.Go(contexts[rand.N(len(contexts))], func(ctx context.Context) { _ = ctx.Err() })
	})
}

func BenchmarkGoThatSleeps(b *testing.B) {
	eachShape(b, func(p *blocking.Pool) error {
		return p.Go(context.Background(), func(context.Context) { time.Sleep(time.Millisecond) })
	})
}

func BenchmarkSubmit(b *testing.B) {
	eachShape(b, func(p *blocking.Pool) error {
		_, err := blocking.Submit(context.Background(), p, one)
		return err
	})
}
