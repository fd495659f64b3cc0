// Package option validates the options of metric kinds.
package option

import (
	"fmt"
)

// Require returns an error if value, the option called key, is empty.
func Require(key, value string) error {
	if value == "" {
		return fmt.Errorf("`%s` is missing; add it", key)
	}
	return nil
}

// RequireDistinctColumns returns an error if column, the option called key, equals labelColumn.
// Such a metric would always have a perfect score.
func RequireDistinctColumns(labelColumn, key, column string) error {
	if labelColumn == column {
		return fmt.Errorf("`%s` and `label` name the same column; set `%[1]s` to the candidate's column", key)
	}
	return nil
}

// ValidateRange returns an error unless minimum ≤ value ≤ maximum.
func ValidateRange(key string, value, minimum, maximum int) error {
	if value < minimum || value > maximum {
		return fmt.Errorf("`%s` is %d; it must be from %d to the limit of %d", key, value, minimum, maximum)
	}
	return nil
}

// ValidateFraction returns an error unless 0 < value < 1.
func ValidateFraction(key string, value float64) error {
	if value <= 0 || value >= 1 {
		return fmt.Errorf("`%s` is %v; it must be greater than 0 and less than 1", key, value)
	}
	return nil
}

// GetOrDefault returns *value, or defaultValue if value is nil.
func GetOrDefault[T any](value *T, defaultValue T) T {
	if value == nil {
		return defaultValue
	}
	return *value
}
