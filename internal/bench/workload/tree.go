package workload

import (
	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/bench/rival"
)

// Tree sums a balanced, pointer-linked binary tree that holds 1…n, for n ≥ 1.
func Tree(n int) Instance {
	last := int64(n)
	return instanceOf(last*(last+1)/2, buildTree(1, last), treeSerial, treeParallel, treeRival)
}

// A node's right subtree is never the smaller, so one without a left has at most a leaf below it.
type node struct {
	value       int64
	left, right *node
}

func buildTree(first, last int64) *node {
	if first > last {
		return nil
	}
	n := &node{value: first + (last-first)/2}
	n.left, n.right = buildTree(first, n.value-1), buildTree(n.value+1, last)
	return n
}

func (n *node) sumWithoutLeft() int64 {
	if n.right == nil {
		return n.value
	}
	return n.value + n.right.value
}

func treeSerial(n *node) int64 {
	if n.left == nil {
		return n.sumWithoutLeft()
	}
	return n.value + treeSerial(n.left) + treeSerial(n.right)
}

func treeParallel(w *forkjoin.Worker, n *node) int64 {
	if n.left == nil {
		return n.sumWithoutLeft()
	}
	a, b := forkjoin.Join(w, treeParallel, n.left, n.right)
	return n.value + a + b
}

func treeRival(w *rival.Worker, n *node) int64 {
	if n.left == nil {
		return n.sumWithoutLeft()
	}
	a, b := rival.Join(w, treeRival, n.left, n.right)
	return n.value + a + b
}
