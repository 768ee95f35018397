// Go moves a goroutine's stack as it grows, and checks each return address on it then.
package main

import (
	"fmt"
	"runtime"
	"sync"
	"time"
)

//go:noinline
func descend(depth int) int {
	var ballast [1024]int
	ballast[depth] = depth
	if depth == 0 {
		time.Sleep(2 * time.Millisecond)
		runtime.GC()
		return 0
	}
	return descend(depth-1) + ballast[depth]
}

//go:noinline
func fail() { panic("thrown") }

func main() {
	var group sync.WaitGroup
	sums := make([]int, 3)
	for i := range sums {
		group.Add(1)
		go func(i int) {
			defer group.Done()
			sums[i] = descend(9)
		}(i)
	}
	group.Wait()
	defer func() { fmt.Println(sums, recover()) }()
	fail()
}
