package parallel

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

func TestNestedLoopsVisitEveryIndexOnce(t *testing.T) {
	var visits [20][30]atomic.Int32
	err := ForEach(t.Context(), len(visits), func(i int) error {
		return ForEach(t.Context(), len(visits[i]), func(j int) error {
			visits[i][j].Add(1)
			return nil
		})
	})
	if err != nil {
		t.Fatal(err)
	}
	for i := range visits {
		for j := range visits[i] {
			if n := visits[i][j].Load(); n != 1 {
				t.Fatalf("(%d, %d) was visited %d times, expected once", i, j, n)
			}
		}
	}
	if n := activeWorkers.Load(); n != 0 {
		t.Errorf("%d cores still acquired", n)
	}
}

func TestEachReturnsErrorOfLowestIndex(t *testing.T) {
	for range 200 {
		err := ForEach(t.Context(), 50, func(i int) error {
			if i >= 7 {
				return fmt.Errorf("item %d", i)
			}
			return nil
		})
		if err == nil || err.Error() != "item 7" {
			t.Fatalf("got %v, expected item 7", err)
		}
	}
}

func TestPanicAndCancellationAreErrors(t *testing.T) {
	err := ForEach(t.Context(), 3, func(int) error { panic("boom") })
	if err == nil || !strings.Contains(err.Error(), "boom") {
		t.Errorf("error after a panic = %v, expected the panic's value", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := ForEach(ctx, 3, func(int) error { return nil }); !errors.Is(err, context.Canceled) {
		t.Errorf("error after cancellation = %v, expected context.Canceled", err)
	}
}

func TestMapPreservesOrder(t *testing.T) {
	got, err := Map(t.Context(), []int{1, 2, 3}, func(n int) (int, error) { return n * n, nil })
	if err != nil || !slices.Equal(got, []int{1, 4, 9}) {
		t.Errorf("Map = %v, %v; expected [1 4 9]", got, err)
	}
}
