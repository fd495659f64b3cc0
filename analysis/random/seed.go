package random

// hasher is SeedSequence's hash, whose constant changes with every word.
type hasher struct{ constant, multiplier uint32 }

func (h *hasher) hash(value uint32) uint32 {
	value ^= h.constant
	h.constant *= h.multiplier
	value *= h.constant
	return value ^ value>>16
}

func mix(x, y uint32) uint32 {
	mixed := 0xca01f9dd*x - 0x4973f715*y
	return mixed ^ mixed>>16
}

// expandSeeds is SeedSequence(seeds).generate_state(4, uint64).
func expandSeeds(seeds []uint64) (state [4]uint64) {
	var entropy []uint32
	for _, seed := range seeds {
		entropy = append(entropy, uint32(seed))
		if seed>>32 != 0 {
			entropy = append(entropy, uint32(seed>>32))
		}
	}

	var pool [4]uint32
	pooled := copy(pool[:], entropy)
	in := hasher{0x43b0d7e5, 0x931e8875}
	for i, value := range pool {
		pool[i] = in.hash(value)
	}
	for from := range pool {
		for to := range pool {
			if from != to {
				pool[to] = mix(pool[to], in.hash(pool[from]))
			}
		}
	}
	for _, value := range entropy[pooled:] {
		for to := range pool {
			pool[to] = mix(pool[to], in.hash(value))
		}
	}

	out := hasher{0x8b51f9dd, 0x58f38ded}
	for i := range 2 * len(state) {
		state[i/2] |= uint64(out.hash(pool[i%len(pool)])) << (32 * (i % 2))
	}
	return state
}
