package deque_test

import (
	"fmt"

	"github.com/magpie/magpie/deque"
)

func Example() {
	owner, thief := deque.New[string]()
	owner.Push("old")
	owner.Push("new")

	if task, outcome := thief.Steal(); outcome == deque.Stolen {
		fmt.Println("thief:", task)
	}
	if task, ok := owner.Pop(); ok {
		fmt.Println("owner:", task)
	}
	// Output:
	// thief: old
	// owner: new
}
