package distance

import (
	"testing"

	"golang.org/x/sys/cpu"
)

// A CPU with AVX-512 would otherwise never run this kernel.
func TestAVX2KernelMatchesScalar(t *testing.T) {
	if !cpu.X86.HasAVX2 {
		t.Skip("this CPU has no AVX2")
	}
	checkKernels(t, addDistancesAVX2)
}
