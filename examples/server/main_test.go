package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/magpie/magpie/internal/check/pooltest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func get(client *http.Client, url string) string {
	response, err := client.Get(url)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(response.StatusCode, " ", strings.TrimSpace(string(body)))
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the second empties the sync.Pools
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// closeSignal tells when the server has stopped listening.
type closeSignal struct {
	net.Listener
	closed chan struct{}
}

func (l closeSignal) Close() error {
	defer close(l.closed)
	return l.Listener.Close()
}

func TestTenfoldOverloadIsShedAndShutdownLosesNoAcceptedRequest(t *testing.T) {
	const capacity = storeConnections + storeQueue
	loopback, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	listener := closeSignal{loopback, make(chan struct{})}
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()

	// The store answers nothing until the end, so no 503 can have waited for it.
	unstick, served := make(chan struct{}), make(chan error, 1)
	go func() {
		served <- serve(ctx, listener, func(ctx context.Context, n int) ([]int32, error) {
			<-unstick
			return slowStore(ctx, n)
		})
	}()

	// Without keep-alives no connection is left idle, to count as memory or to delay the shutdown.
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	url := "http://" + listener.Addr().String() + "/sum?n="
	require.Equal(t, "400 n must be from 0 to 1000000", get(client, url+"-1"))
	answers := make(chan string, 10*capacity)
	overload := func(requests int) {
		for range requests {
			go func() { answers <- get(client, url+"100000") }()
		}
		for range 9 * capacity {
			require.Equal(t, "503 busy", <-answers)
		}
	}
	overload(10 * capacity)
	before := liveHeap()
	const waves = 5
	for range waves {
		overload(9 * capacity)
	}
	// A request that was held on to would keep 8 KB of buffers.
	pooltest.CollectUntil(t, func() bool { return liveHeap()-before < waves*9*capacity*1024 })

	interrupt()
	<-listener.closed
	close(unstick)
	for range capacity {
		require.Equal(t, "200 5000050000", <-answers)
	}
	require.NoError(t, <-served)
}
