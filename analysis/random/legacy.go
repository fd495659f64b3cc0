package random

const twisterStateSize = 624

// Legacy is numpy.random.RandomState, the Mersenne Twister that scikit-learn draws from.
type Legacy struct {
	state    [twisterStateSize]uint32
	position int
}

// NewLegacy returns RandomState(seed).
func NewLegacy(seed uint32) *Legacy {
	l := &Legacy{position: twisterStateSize}
	for i := range l.state {
		l.state[i] = seed
		seed = 1812433253*(seed^seed>>30) + uint32(i) + 1
	}
	return l
}

func (l *Legacy) twist() {
	const lag = 397
	s := &l.state
	mixPair := func(current, next uint32) uint32 {
		joined := current&0x80000000 | next&0x7fffffff
		return joined>>1 ^ -(joined&1)&0x9908b0df
	}
	for i := range twisterStateSize - lag {
		s[i] = s[i+lag] ^ mixPair(s[i], s[i+1])
	}
	for i := twisterStateSize - lag; i < twisterStateSize-1; i++ {
		s[i] = s[i+lag-twisterStateSize] ^ mixPair(s[i], s[i+1])
	}
	s[twisterStateSize-1] = s[lag-1] ^ mixPair(s[twisterStateSize-1], s[0])
	l.position = 0
}

func (l *Legacy) nextUint32() uint32 {
	if l.position == twisterStateSize {
		l.twist()
	}
	value := l.state[l.position]
	l.position++
	value ^= value >> 11
	value ^= value << 7 & 0x9d2c5680
	value ^= value << 15 & 0xefc60000
	return value ^ value>>18
}

// Float64 is random_sample(): uniform on [0, 1).
func (l *Legacy) Float64() float64 {
	high := uint64(l.nextUint32() >> 5)
	low := uint64(l.nextUint32() >> 6)
	return float64(float64(high<<26|low) * 0x1p-53)
}

// Uint32N is randint(n), for n ≥ 1.
func (l *Legacy) Uint32N(n uint32) uint32 {
	if n == 1 {
		return 0
	}
	for {
		if draw := l.nextUint32() & computeBitMask(n-1); draw < n {
			return draw
		}
	}
}

// Shuffle is shuffle(items).
func (l *Legacy) Shuffle(items []int32) {
	shuffle(l.nextUint32, items)
}

// Permutation is permutation(n).
func (l *Legacy) Permutation(n int) []int32 {
	return generatePermutation(l.nextUint32, n)
}

// Choice is choice(len(probabilities), size, p=probabilities), with replacement.
// The probabilities must be finite, not negative, and not all zero.
func (l *Legacy) Choice(probabilities []float64, size int) []int32 {
	return sampleWeightedIndexes(l.Float64, probabilities, size)
}
