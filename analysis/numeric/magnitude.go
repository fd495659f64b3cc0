package numeric

import (
	"strconv"
	"strings"
)

// GetDecimalExponent returns the decimal exponent of a finite x: 2 for 365, −3 for 0.004, and 0 for 0.
func GetDecimalExponent(x float64) int {
	_, exponent, _ := strings.Cut(strconv.FormatFloat(x, 'e', -1, 64), "e")
	power, _ := strconv.Atoi(exponent) // FormatFloat always emits a valid exponent
	return power
}
